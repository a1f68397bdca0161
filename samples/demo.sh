#!/usr/bin/env bash
# Deploys the sample into a new namespace, validates it and removes it again. Run it through `make demo`.
# With a context it uses that cluster; without one, a throwaway cluster of its own.
set -euo pipefail
cd "$(dirname "$0")/.."
context=${1:-}

if [[ -z $context ]]; then
  echo "Starting a throwaway cluster. The first time, installing it takes about 5 minutes." >&2
  TESTBED_PORT=16444 TESTBED_STATE=${TMPDIR:-/var/tmp}/scale-sentry-demo \
    exec test/testbed/testbed with samples/demo.sh testbed
fi

command -v kubectl >/dev/null || { echo "demo: needs kubectl on PATH" >&2; exit 1; }
export PATH=$PWD/bin:$PATH
namespace=scale-sentry-demo-$RANDOM
where=(--context "$context" --namespace "$namespace")

kubectl --context "$context" create namespace "$namespace"
trap 'kubectl --context "$context" delete namespace "$namespace"' EXIT
kubectl "${where[@]}" apply -f samples/billing.yaml
kubectl "${where[@]}" rollout status deploy/billing --timeout 3m

echo
echo "\$ kubectl scale-sentry validate deploy/billing ${where[*]} --yes"
kubectl scale-sentry validate deploy/billing "${where[@]}" --yes
echo
