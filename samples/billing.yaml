# A billing service with an autoscaler. It needs only the stock busybox image, and meets the
# restricted Pod Security level. Each request runs a small script that uses a few ms of CPU.
apiVersion: v1
kind: ConfigMap
metadata:
  name: billing
data:
  index.cgi: |
    #!/bin/sh
    line=0 total=0
    while [ $line -lt 2000 ]; do
      line=$((line + 1)) total=$((total + line * 7 % 100))
    done
    printf 'Content-Type: application/json\r\n\r\n{"total": %d}\n' $total
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      automountServiceAccountToken: false
      dnsConfig:
        options: [{name: ndots, value: "2"}]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: billing
          image: busybox:1.37.0
          # As PID 1, httpd would ignore SIGTERM.
          command: [sh, -c, "trap 'exit 0' TERM; httpd -f -p 8080 -h /www & wait"]
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: 100m, memory: 16Mi}
            limits: {memory: 128Mi}
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
          lifecycle:
            preStop:
              exec: {command: [sleep, "3"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scripts, mountPath: /www/cgi-bin}
      volumes:
        - name: scripts
          configMap: {name: billing, defaultMode: 0555}
---
apiVersion: v1
kind: Service
metadata:
  name: billing
spec:
  selector: {app: billing}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: billing
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
  minReplicas: 1
  maxReplicas: 3
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 50}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: billing
spec:
  selector:
    matchLabels: {app: billing}
  maxUnavailable: 1
