package scalevalidation

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

const sound = `
apiVersion: validation.scale-sentry.ek.co/v1beta1
kind: ScaleValidation
metadata: {name: billing}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
  sla: 90s
  target: {mode: ServiceDefault, port: 80}
  load: {baseRps: 10}
`

// edited reads the sound manifest with one piece of it replaced.
func edited(t testing.TB, old, with string) (*ScaleValidation, Problems) {
	require.Contains(t, sound, old)
	text, err := yaml.YAMLToJSON([]byte(strings.Replace(sound, old, with, 1)))
	require.NoError(t, err)
	validation, problems := Decode(text)
	if len(problems) == 0 {
		problems = validation.Check()
	}
	return validation, problems
}

func TestEachMistakeIsOneProblemWithItsPathAndAdvice(t *testing.T) {
	const rate, port, sla = "baseRps: 10", "port: 80", "sla: 90s"
	for _, c := range []struct{ old, with, want string }{
		{rate, "baseRPS: 10", "spec.load.baseRPS: unknown field; did you mean baseRps?"},
		{rate, "rps: 10", "spec.load.rps: unknown field; did you mean baseRps?"},
		{rate, rate + ", warmup: 5s", "spec.load.warmup: unknown field; did you mean warmupDuration?"},
		{rate, rate + ", pattern: Ramp", "spec.load.pattern: unknown field; did you mean spec.load.profile.pattern?"},
		{"targetRef:", "targetReff:", "spec.targetReff: unknown field; did you mean targetRef?"},
		{"{name: billing}", "{name: billing, namepsace: shop}", "metadata.namepsace: unknown field; did you mean namespace?"},
		{"{name: billing}", "{name: Billing}", "metadata.name: \"Billing\" is not a Kubernetes name"},
		{"v1beta1", "v1beta2", "did you mean validation.scale-sentry.ek.co/v1beta1?"},
		{"kind: ScaleValidation", "kind: ScaleValidaton", "did you mean ScaleValidation?"},
		{"kind: Deployment, ", "", "spec.targetRef.kind: is required"},
		{"ServiceDefault", "ServiceDefualt", `spec.target.mode: unknown value "ServiceDefualt"; did you mean ServiceDefault?`},
		{port, port + ", protocol: WebSocket", "use one of HTTP1, HTTP2, GRPC, HTTP3"},
		{sla, "sla: 90", "spec.sla: a duration needs a unit; did you mean 90s?"},
		{sla, "sla: 2 minutes", `spec.sla: "2 minutes" is not a duration`},
		{sla, "sla: 0s", "spec.sla: is required and must be above 0"},
		{sla, "sla: -1s", "spec.sla: must be between 0s and"},
		{rate, `baseRps: "10"`, `spec.load.baseRps: "10" is text; take the quotes away`},
		{rate, "baseRps: 0", "spec.load.baseRps: must be between 0.001 and"},
		{rate, "concurrency: 1", "spec.load.baseRps: is required"},
		{rate, rate + ", concurrency: -1", "spec.load.concurrency: must be at least 0, not -1"},
		{rate, rate + ", concurrency: 1.5", "spec.load.concurrency: must be a whole number"},
		{port, "port: 70000", "spec.target.port: must be between 1 and 65535"},
		{port, "port: [80]", "spec.target.port: must be a port's number or name"},
		{port, port + ", host: 'https://shop.example.com'", "spec.target.host: must be a host alone"},
		{port, port + ", tls: {insecureSkipVerify: true, caBundle: {configMapRef: {name: ca, key: ca.crt}}}", "spec.target.tls: insecureSkipVerify and caBundle exclude"},
		{port, port + ", tls: {caBundle: {configMapRef: {name: ca}}}", "spec.target.tls.caBundle.configMapRef.key: is required"},
		{rate, rate + ", profile: {pattern: Ramp}", "spec.load.profile.endRps: is required for the Ramp pattern"},
		{rate, rate + ", profile: {pattern: Step, stepRps: 5}", "spec.load.profile.stepDuration: is required"},
		{rate, rate + ", profile: {pattern: Spike, spikes: []}", "spec.load.profile.spikes: is required"},
		{rate, rate + ", profile: {pattern: Spike, spikes: [{at: 1s, duration: 5s}]}", "spec.load.profile.spikes[0].rps: is required"},
		{rate, rate + ", profile: {pattern: Spike, spikes: [null]}", "spec.load.profile.spikes[0]: must be a mapping"},
		{rate, rate + ", profile: {pattern: Spike, spikes: [{at: 0s, duration: 5s, rps: 10}]}", "spec.load.profile.spikes: the rate of spike 1, 10, must be above"},
		{rate, rate + ", profile: {pattern: Spike, spikes: [{at: 0s, duration: 5s, rps: 20}, {at: 4s, duration: 5s, rps: 20}]}", "spike 2 starts at 4s, before spike 1 ends"},
		{rate, rate + ", requests: [{path: /}, {path: cart}]", "spec.load.requests[1]: the path must start with /"},
		{rate, rate + ", requests: [{weight: 0}]", "spec.load.requests: has no request with a weight above 0"},
		{rate, rate + `, headers: [{name: Token, value: "hunter2\nx"}]`, "spec.load.headers[0]: the value of header Token holds a line break"},
		{sla, sla + "\n  disruption: {injectPodDeletion: true, minReplicasForChaos: 1}", "spec.disruption.minReplicasForChaos: must be at least 2"},
		{sla, sla + "\n  schedule: '* * * *'", "spec.schedule: "},
	} {
		_, problems := edited(t, c.old, c.with)
		if assert.Len(t, problems, 1, c.with) {
			assert.Contains(t, problems[0].Error(), c.want)
			assert.NotContains(t, problems[0].Error(), "hunter2")
		}
	}
}

func TestWhatPeopleWriteIsAccepted(t *testing.T) {
	for _, c := range [][2]string{
		{"v1beta1", "v1alpha1"},
		{"{name: billing}", "{name: billing, creationTimestamp: null, labels: {a: b}, managedFields: [{fieldsV1: {'f:spec': {}}}]}\nstatus: {anything: 1}"},
		{"ServiceDefault, port: 80", "autodiscoverprobe, port: 0, protocol: http2, tls: null"},
		{"port: 80", "port: http"},
		{"baseRps: 10", "baseRps: 0.5, profile: {pattern: Constant, endRps: 0, spikes: []}"},
	} {
		_, problems := edited(t, c[0], c[1])
		assert.Empty(t, problems, c[1])
	}
}

func TestARampMayOutlastTheSLA(t *testing.T) {
	v, problems := edited(t, "baseRps: 10", "baseRps: 10, concurrencyFactor: 4, profile: {pattern: ramp, endRps: 5, rampDuration: 2m, stepRps: 3}")
	require.Empty(t, problems)
	assert.Equal(t, load.Shape{Pattern: load.Ramp, RPS: 10, EndRPS: 5, Duration: 2 * time.Minute}, v.Spec.Shape())
	assert.Regexp(t, "concurrencyFactor does nothing.*stepRps does nothing: the pattern is Ramp", strings.Join(v.Spec.Notes(), " "))
}

func TestSecretsAreFilledIntoACopy(t *testing.T) {
	v, problems := edited(t, "baseRps: 10", "baseRps: 10, requests: [{headers: [{name: Token, secretKeyRef: {name: auth, key: token}}]}]")
	require.Empty(t, problems)
	filled := v.Spec.WithSecrets(func(ref KeyRef) string { return ref.Key + "-value\n" })
	assert.Equal(t, []load.Header{{Name: "Token", Value: "token-value"}}, filled.LoadSpec().Requests[0].Headers)
	assert.Equal(t, []string{"auth"}, v.Spec.Secrets())
}

func FuzzDecode(f *testing.F) {
	for _, text := range []string{sound, strings.Replace(sound, "baseRps: 10", "baseRps: 1, profile: {pattern: Step, stepRps: 1, stepDuration: 1s}, requests: [{body: x}]", 1)} {
		seed, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(f, err)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if v, problems := Decode(text); len(problems) == 0 && len(v.Check()) == 0 {
			require.NoError(t, v.Spec.LoadSpec().ValidateOptions())
		}
	})
}
