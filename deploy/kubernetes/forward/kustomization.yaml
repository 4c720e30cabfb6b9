apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [forward.yaml]
images:
  - { name: ucd, newTag: cpu } # add newName: for your registry
configMapGenerator:
  - name: ucd-forward-settings
    literals:
      - UCD_BROKER=kafka:9092
      - UCD_METRICS_HOST=0.0.0.0
      - UCD_METRICS_PORT=9464
