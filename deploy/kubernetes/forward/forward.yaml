apiVersion: apps/v1
kind: Deployment
metadata:
  name: ucd-forward
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: ucd-forward }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ucd-forward }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service called ucd-* would add UCD_* variables, which are refused
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: forward
          image: ucd
          args: [forward]
          envFrom:
            - configMapRef: { name: ucd-forward-settings }
            - secretRef: { name: ucd-secrets, optional: true } # for Kafka
            - secretRef: { name: ucd-forward } # UCD_FORWARD_URL and UCD_FORWARD_SECRET
          ports:
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            initialDelaySeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
