apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
images:
  - { name: ucd, newTag: cuda }
configMapGenerator:
  - { name: ucd-settings, behavior: merge, literals: [UCD_DEVICE=cuda] }
patches:
  - target: { kind: StatefulSet, name: ucd-worker }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1gpu, value: 1 }
      - op: add
        path: /spec/template/spec/tolerations
        value: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
