//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func (n *namespace) generatorPod() string {
	n.t.Helper()
	return n.kubectl("get", "pods", "-l", "app.kubernetes.io/managed-by=scale-sentry", "-o", "jsonpath={.items[0].metadata.name}")
}

func TestValidateSuggestsARateThatScales(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	// A request costs enough for probes and a busy machine to matter little beside it.
	n.deploy(app{Args: []string{"-burn=3ms"}, Resources: "{requests: {cpu: 30m}}"})
	n.awaitMetrics()
	result := n.validate("--rps=3", "--sla=30s").wait().result(3, api.Inconclusive)
	fix := requireFinding(t, result, "LoadTooLight").Fix
	require.Contains(t, fix, "--rps ")

	n.validate("--rps", fix[len("--rps "):]).wait().result(0, api.Pass)
}

func TestValidateDoesNotBlameTheWorkloadForTheGenerator(t *testing.T) {
	t.Parallel()
	t.Run("throttled", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{NoHPA: true})
		result := n.validate("--traffic-only", "--path=/cheap", "--rps=8000", "--duration=5s", "--pod-cpu=30m", "--max-p99=1ms").wait().result(3, api.Inconclusive)
		assert.Contains(t, requireFinding(t, result, "GeneratorLimited").Message, "CPU limit held it back")
		assert.Equal(t, result.Traffic.Scheduled, result.Traffic.Succeeded+result.Traffic.Failed+result.Traffic.Unsent)
	})
	t.Run("deleted", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{})
		running := n.validate(scalingRate)
		running.await("Ready\n")
		n.kubectl("delete", "pod", n.generatorPod(), "--wait=false")
		requireFinding(t, running.wait().result(3, api.Inconclusive), "GeneratorLimited")
		assert.Empty(t, n.ours())
	})
	t.Run("in the way of the new pod", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{})
		n.quota("pods=2")
		result := n.validate(scalingRate, shortSLA).wait().result(3, api.Inconclusive)
		assert.Contains(t, requireFinding(t, result, "GeneratorLimited").Fix, `"pods":"3"`)
	})
}

func TestValidateThroughAnAPIOutage(t *testing.T) {
	t.Parallel()
	for name, breakOff := range map[string]func(*apiProxy) (resume func()){
		"cut":     func(p *apiProxy) func() { p.cut(); return p.restore },
		"stalled": (*apiProxy).stall,
	} {
		t.Run(name+" over the scale-up", func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.deploy(app{})
			proxy := n.proxy()
			running := n.validate(proxy.kubeconfig, scalingRate)
			running.await("Sending")
			func() {
				defer breakOff(proxy)()
				n.kubectl("wait", "deploy/billing", "--for=jsonpath={.status.readyReplicas}=2", "--timeout=100s")
			}()

			result := running.wait().result(3, api.Inconclusive)
			requireFinding(t, result, "ObservationGap")
			assert.Nil(t, result.ScaleUp.Seconds)
			assert.Empty(t, n.ours())
		})
		t.Run(name+" after the scale-up", func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.deploy(app{})
			proxy := n.proxy()
			running := n.validate(proxy.kubeconfig, scalingRate)
			running.await("2/2 Ready")
			// By then the plugin has heard from the API server again since that moment.
			n.eventually("the new pod's traffic", time.Minute, func() bool { return n.served(n.appPods()[1]) > 60 })
			resume := breakOff(proxy)
			time.Sleep(15 * time.Second)
			resume()

			result := running.wait().result(0, api.Pass)
			pods := n.appPods()
			assert.Equal(t, result.Traffic.Sent+1, n.served(pods[0])+n.served(pods[1]), "each request is counted once")
		})
	}
}

func TestValidateNoticesOthersAtWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meddle []string
		code   api.Code
		says   string
	}{
		"scaled":     {[]string{"patch", "deploy/billing", "--field-manager=argocd-controller", "-p", `{"spec":{"replicas":2}}`}, "ReplicasSetByOther", "argocd-controller"},
		"rolled out": {[]string{"rollout", "restart", "deploy/billing"}, "TargetChanged", "rollout"},
		"deleted":    {[]string{"delete", "deploy/billing"}, "TargetChanged", "deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.deploy(app{})
			running := n.validate("--rps=3")
			running.await("Ready\n")
			n.kubectl(c.meddle...)
			result := running.wait().result(3, api.Inconclusive)
			assert.Contains(t, requireFinding(t, result, c.code).Message, c.says)
			assert.Empty(t, n.ours())
		})
	}
}
