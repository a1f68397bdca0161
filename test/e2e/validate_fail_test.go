//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// shortSLA is enough for the HPA to decide, so that a later stage is what runs out of time.
const shortSLA = "--sla=75s"

func (n *namespace) quota(hard string) {
	n.t.Helper()
	n.kubectl("create", "quota", "team", "--hard="+hard)
	n.eventually("the quota's status", time.Minute, func() bool { return n.get("quota/team", "{.status.used}") != "" })
}

// paste runs a fix as a user would.
func paste(t *testing.T, fix string) {
	t.Helper()
	shell(t, ".", fix)
}

func onNode(t *testing.T, command ...string) {
	t.Helper()
	out, err := exec.Command(testbedScript, append([]string{"exec"}, command...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestValidateFailsASlowScaleUpAndNamesTheCause(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prepare func(*namespace)
		cause   api.Code
		says    string
		// mended means that pasting the fix must bring a second Ready pod.
		mended bool
	}{
		"pods stay unready": {func(n *namespace) { n.deploy(app{Gated: true}) }, "SlowReadiness", "from running to Ready", false},
		"no node fits": {func(n *namespace) {
			n.deploy(app{PodSpec: "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
				"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: billing}}}]}}"})
		}, "PodsPending", "anti-affinity", false},
		"the quota is spent": {func(n *namespace) {
			n.deploy(app{Resources: "{requests: {cpu: 10m, memory: 300Mi}}"})
			n.quota("requests.memory=400Mi")
		}, api.QuotaExceeded, "limited: requests.memory=400Mi", true},
		"the image is gone": {func(n *namespace) {
			image := "127.0.0.1:1/" + n.name + ":1" // Nothing listens there on the node.
			onNode(n.t, "ctr", "-n", "k8s.io", "images", "tag", os.Getenv(imageVariable), image)
			n.deploy(app{Image: image})
			onNode(n.t, "ctr", "-n", "k8s.io", "images", "rm", image)
		}, "SlowImagePull", "127.0.0.1:1", false},
		"a window holds the HPA back": {func(n *namespace) {
			n.deploy(app{Behavior: "{scaleUp: {stabilizationWindowSeconds: 600}}"})
			n.kubectl("wait", "hpa/billing", "--for=condition=ScalingActive", "--timeout=120s") // A low recommendation is in the window.
		}, api.HPAPolicyLimited, "recent recommendations", true},
		"a policy rations pods": {func(n *namespace) {
			n.deploy(app{MaxReplicas: 4, Args: []string{"-burn=2ms"}, Behavior: "{scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 600}]}}"})
		}, api.HPAPolicyLimited, "maximum scale rate", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			c.prepare(n)
			result := n.validate(scalingRate, shortSLA).wait().result(1, api.Fail)
			assert.Equal(t, api.Critical, requireFinding(t, result, "HPAScaleLatency").Severity)
			cause := requireFinding(t, result, c.cause)
			assert.Contains(t, cause.Message, c.says)
			assert.Nil(t, result.ScaleUp.Seconds)
			assert.Equal(t, api.Fail, n.lastResult("deploy/billing").Verdict)
			assert.Empty(t, n.ours())
			if c.mended {
				paste(t, cause.Fix)
				again := n.validate(scalingRate, "--traffic-only", "--duration=3m")
				again.await("2/2 Ready")
				again.signal(os.Interrupt)
				again.wait()
			}
		})
	}
}

func TestValidateRefusesWhatCannotScale(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		app     app
		second  bool
		verdict api.Verdict
		codes   []api.Code
	}{
		"no HPA":         {app: app{NoHPA: true}, verdict: api.Fail, codes: []api.Code{api.NoAutoscaler}},
		"two HPAs":       {second: true, verdict: api.Fail, codes: []api.Code{api.HPAAmbiguous}},
		"no request":     {app: app{Resources: "{}"}, verdict: api.Fail, codes: []api.Code{api.MissingResourceRequests}},
		"at the maximum": {app: app{MaxReplicas: 1}, verdict: api.Inconclusive, codes: []api.Code{api.HPAAtMaxReplicas}},
		"no adapter": {
			app:     app{Metrics: "[{type: External, external: {metric: {name: queue}, target: {type: Value, value: 10}}}]"},
			verdict: api.Inconclusive, codes: []api.Code{api.MetricsUnavailable},
		},
		"all at once": {app: app{Resources: "{}", MaxReplicas: 1}, verdict: api.Fail, codes: []api.Code{api.MissingResourceRequests, api.HPAAtMaxReplicas}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.deploy(c.app)
			if c.second {
				n.kubectl("autoscale", "deploy/billing", "--name=other", "--max=3")
			}
			result := n.validate(scalingRate).wait().result(c.verdict.ExitCode(false), c.verdict)
			assert.Equal(t, c.codes, findingCodes(result)[:len(c.codes)])
			assert.Nil(t, result.Traffic)
			assert.Zero(t, n.served(n.appPods()[0]))
			assert.Empty(t, n.ours())
			if c.verdict == api.Fail || c.codes[0] == api.HPAAtMaxReplicas {
				paste(t, result.Findings[0].Fix)
			}
		})
	}
}

// It takes the metrics API from the whole cluster, so it does not run beside the others.
func TestValidateWithoutAMetricsAPI(t *testing.T) {
	n := newNamespace(t)
	n.deploy(app{})
	n.kubectl("delete", "apiservice", "v1beta1.metrics.k8s.io")
	defer func() {
		paste(t, "kubectl apply -f "+repoRoot+"/test/testbed/addons.yaml")
		n.kubectl("wait", "apiservice/v1beta1.metrics.k8s.io", "--for=condition=Available", "--timeout=60s")
	}()
	n.eventually("the API to go", time.Minute, func() bool {
		return exec.Command("kubectl", "get", "--raw", "/apis/metrics.k8s.io/v1beta1").Run() != nil
	})
	result := n.validate(n.user("sre", validateRole(t))).wait().result(3, api.Inconclusive)
	assert.Equal(t, api.MetricsUnavailable, result.Findings[0].Code)
}

func TestValidateJudgesTraffic(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true, Args: []string{"-fail-every=5", "-wait=20ms"}})
	trafficOnly := func(args ...string) outcome { return n.validate(append(args, "--traffic-only", "--rps=20")...).wait() }

	// The trial is the server's first request, so the failures are the load's 4th, 9th and so on.
	result := trafficOnly("--duration=2s", "--max-p99=10ms").result(1, api.Fail)
	requireFinding(t, result, "LatencyExceeded")
	assert.Equal(t, api.Failures{{Class: "status", Code: 500, Count: 8}}, result.Traffic.Failures)

	result = trafficOnly("--duration=10m").result(1, api.Fail)
	assert.Contains(t, requireFinding(t, result, "TrafficFailed").Message, "the load was stopped")
	assert.Less(t, result.Run.Load.Seconds, 60.0)

	result = trafficOnly("--duration=2s", "--path=/moved").result(0, api.Warn)
	requireFinding(t, result, "TrialRedirected")

	result = trafficOnly("--path=/missing").result(2, api.Error)
	assert.Equal(t, "--path /ready", requireFinding(t, result, "TrialFailed").Fix)
	assert.Nil(t, result.Traffic)

	n.kubectl("expose", "deploy/billing", "--name=wrong", "--port=81", "--target-port=9")
	result = trafficOnly("--port=81").result(2, api.Error)
	assert.Contains(t, requireFinding(t, result, "TrialFailed").Message, "port 9 of the pods")
	assert.Empty(t, n.ours())
}
