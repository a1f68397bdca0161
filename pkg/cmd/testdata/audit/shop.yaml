apiVersion: apps/v1
kind: Deployment
metadata: {name: billing}
spec:
  replicas: 5
  selector: {matchLabels: {app: billing}}
  template:
    metadata: {labels: {app: billing}}
    spec:
      containers:
        - name: server
          image: billing:1
          ports: [{name: http, containerPort: 8080}]
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Service
metadata: {name: billing}
spec: {selector: {app: billing}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: billing}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
  minReplicas: 2
  maxReplicas: 10
  behavior: {scaleUp: {policies: [{type: Pods, value: 2, periodSeconds: 60}]}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: billing}
spec: {minAvailable: 60%, selector: {matchLabels: {app: billing}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
  annotations: {audit.scale-sentry.ek.co/waive: DNSNdotsHigh}
spec:
  replicas: 3
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      containers:
        - name: db
          image: ledger:1
          readinessProbe:
            tcpSocket: {port: 5432}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: ledger}
spec: {minAvailable: 70%, selector: {matchLabels: {app: ledger}}}
