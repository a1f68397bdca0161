# Every weekday night: a spike, and a pod deleted once the new ones are there.
apiVersion: validation.scale-sentry.ek.co/v1beta1
kind: ScaleValidation
metadata:
  name: billing-nightly
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
  schedule: "30 2 * * 1-5"
  timeZone: Europe/Berlin
  sla: 90s
  target:
    mode: ServiceDefault
    port: 80
  load:
    baseRps: 5
    warmupDuration: 10s
    profile:
      pattern: Spike
      spikes:
        - {at: 20s, duration: 2m, rps: 40}
  disruption:
    injectPodDeletion: true
    triggerDelay: 90s
