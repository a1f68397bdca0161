# Times the scale-up of ../billing.yaml under a steady load.
apiVersion: validation.scale-sentry.ek.co/v1beta1
kind: ScaleValidation
metadata:
  name: billing
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
  sla: 2m
  target:
    mode: ServiceDefault
    port: 80
  load:
    baseRps: 40
