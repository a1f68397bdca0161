# Takes all pods of billing.yaml, in the namespace shop, away for 30 s: kubectl scale-sentry chaos run -f samples/billing-chaos.yaml
apiVersion: chaos.operatorchaos.io/v1alpha1
kind: ChaosExperiment
metadata:
  name: billing-scale-zero
spec:
  tier: 3
  target: {operator: shop, component: billing, resource: Deployment/billing}
  steadyState:
    checks:
      - {type: conditionTrue, apiVersion: apps/v1, kind: Deployment, name: billing, conditionType: Available}
  injection:
    type: DeploymentScaleZero
    dangerLevel: high
    parameters: {name: billing}
    ttl: 30s
  hypothesis:
    description: Billing starts from nothing within 90 s.
    recoveryTimeout: 90s
  blastRadius:
    maxPodsAffected: 4
    allowDangerous: true
    allowedNamespaces: [shop]
