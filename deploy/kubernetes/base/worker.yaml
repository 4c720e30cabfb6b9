apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ucd-worker
spec:
  serviceName: ucd-workers
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: ucd }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ucd }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service called ucd-* would add UCD_* variables, which are refused
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: ucd
          envFrom:
            - configMapRef: { name: ucd-settings }
            - secretRef: { name: ucd-secrets, optional: true }
          ports:
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 5Gi } # the leader also runs the trainer
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  persistentVolumeClaimRetentionPolicy: # a volume left behind would miss later erasures
    whenDeleted: Delete
    whenScaled: Delete
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: ucd-workers
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: ucd }
  ports:
    - { name: metrics, port: 9464 }
