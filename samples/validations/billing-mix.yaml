# A smoke test of the traffic alone, with a mix of requests and a limit on latency.
apiVersion: validation.scale-sentry.ek.co/v1beta1
kind: ScaleValidation
metadata:
  name: billing-mix
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
  trafficOnly: true
  maxP99: 500ms
  load:
    baseRps: 5
    duration: 10s
    profile: {pattern: Poisson}
    headers:
      - {name: Accept, value: application/json}
    requests:
      - {weight: 4, path: /}
      - weight: 1
        path: /cgi-bin/index.cgi
        headers:
          - {name: Content-Type, value: application/json}
        body: '{"invoice": 42}'
