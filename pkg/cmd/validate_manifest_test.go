package cmd

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

const nightlySample = "../../samples/validations/billing-nightly.yaml"

// offline runs a command with a kubeconfig that does not exist.
func offline(t testing.TB, stdin string, args ...string) (exit int, result api.Result) {
	t.Helper()
	var out, errOut bytes.Buffer
	streams := genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &errOut}
	exit = Execute(t.Context(), streams, append(args, "--kubeconfig=testdata/absent", "-o", "json"))
	require.NoError(t, json.Unmarshal(out.Bytes(), &result), errOut.String())
	return exit, result
}

func readNightly(t testing.TB) string {
	text, err := os.ReadFile(nightlySample)
	require.NoError(t, err)
	return string(text)
}

func TestEverySampleValidationPassesItsDryRun(t *testing.T) {
	for folder, count := range map[string]int{"../../samples": 3, "../../../shared/samples/scalevalidation": 11} {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			if _, err := os.Stat(folder); err != nil {
				t.Skip(err)
			}
			exit, result := offline(t, "", "validate", "-f", folder, "--dry-run=client")
			assert.Zero(t, exit, result.Reason)
			assert.GreaterOrEqual(t, len(result.Results), count)
		})
	}
}

func TestAManifestReadsTheSameHoweverItIsSaved(t *testing.T) {
	text := readNightly(t)
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	_, want := offline(t, "", "validate", "-f", nightlySample, "--dry-run")
	assert.Equal(t, []float64{5, 40, 10}, []float64{want.DryRun.Load.RPS, want.DryRun.Load.PeakRPS, want.DryRun.Load.WarmupSeconds})
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), string(asJSON), "---\n---\napiVersion: v1\nkind: Service\n---\n" + text} {
		_, got := offline(t, saved, "validate", "-f", "-", "--dry-run=client")
		assert.Equal(t, want, got)
	}
}

func TestOneBadValidationStopsThemAllBeforeTheCluster(t *testing.T) {
	text := readNightly(t)
	for _, command := range [][]string{{"validate"}, {"schedule", "run"}, {"schedule", "install", "--image=x"}} {
		bad := strings.NewReplacer("30 2", "30 25", "name: billing-nightly", "name: other").Replace(text)
		exit, result := offline(t, text+"---\n"+bad, append(command, "-f", "-", "-n", "shop")...)
		assert.Equal(t, api.ExitError, exit)
		assert.Equal(t, run.ScheduleInvalid, result.Findings[0].Code)
		assert.Regexp(t, `^stdin:\d+: spec.schedule: `, result.Reason)
	}
	_, result := offline(t, strings.Replace(text, "metadata:", "metadata:\n  namespace: shop", 1), "validate", "-f", "-", "-n", "bank")
	assert.Contains(t, result.Reason, "metadata.namespace: it is shop, and -n says bank")
}

type onWrite func()

func (call onWrite) Write(data []byte) (int, error) {
	call()
	return len(data), nil
}

// The interruption comes with the first validation's note on concurrencyFactor.
func TestValidationsThatAnInterruptionLeftOutAreNoPass(t *testing.T) {
	text := strings.Replace(readNightly(t), "baseRps: 5", "baseRps: 5\n    concurrencyFactor: 2", 1)
	interrupted, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var out bytes.Buffer
	streams := genericiooptions.IOStreams{In: strings.NewReader(text + "---\n" + strings.Replace(text, "name: billing-nightly", "name: other", 1)), Out: &out, ErrOut: onWrite(interrupt)}
	assert.Equal(t, api.ExitInterrupted, Execute(interrupted, streams, []string{"validate", "-f", "-", "--dry-run=client", "-o", "json"}))
	var result api.Result
	require.NoError(t, json.Unmarshal(out.Bytes(), &result))
	assert.Equal(t, api.Inconclusive, result.Verdict)
	assert.Equal(t, "Interrupted after 1 of 2 validations.", result.Reason)
}

func TestAnAnnotatedDeploymentIsAValidation(t *testing.T) {
	_, result := offline(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: billing, annotations: {
  validation.scale-sentry.ek.co/enabled: "true", validation.scale-sentry.ek.co/port: "8080"}}}`, "validate", "-f", "-", "--dry-run")
	assert.Equal(t, "billing-shadow", result.Validation.Name)
	assert.Equal(t, []float64{50, 300}, []float64{result.DryRun.Load.RPS, result.DryRun.SLASeconds})
	assert.Contains(t, result.DryRun.Destination, "port 8080")
}

func parseValidateFlags(t *testing.T, args ...string) *validateFlags {
	flags := &validateFlags{}
	flags.add(&cobra.Command{})
	require.NoError(t, flags.command.ParseFlags(args))
	return flags
}

// throughManifest applies flags to a validation, saves that as a run in the cluster does, and reads it again.
func throughManifest(t *testing.T, flags *validateFlags, validation *scalevalidation.ScaleValidation) run.Validation {
	require.NoError(t, flags.applyTo(&validation.Spec))
	text, err := json.Marshal(validation)
	require.NoError(t, err)
	var m run.Manifest
	m.ScaleValidation, m.Problems = scalevalidation.Decode(text)
	require.Empty(t, append(m.Problems, m.ScaleValidation.Check()...))
	m.Options, err = flags.options()
	require.NoError(t, err)
	return m.Validation()
}

func bareValidation() *scalevalidation.ScaleValidation {
	return scalevalidation.For(api.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Name: "billing"}, run.DefaultSLA)
}

func TestAManifestCanSayWhateverTheFlagsCan(t *testing.T) {
	mix := filepath.Join(t.TempDir(), "mix.yaml")
	require.NoError(t, os.WriteFile(mix, []byte("[{path: /a, weight: 3, headers: {X: own}}, {body: {n: 1}}]"), 0o600))
	trace, catalog := flagFile(t, smallTrace), flagFile(t, twoPlans)
	personas := flagFile(t, "personas: [{name: a, kind: skin, requests: [{path: /a}, {body: {n: 1}}]}, {name: b, kind: cloned, har: "+trace+"}]")
	for _, line := range []string{
		"--plan=CAP-MAX-1H --knee=50 --adapt --time-scale=0.5 --rate-scale=2 --generators=3 --origin-fingerprint=" + strings.Repeat("ab", 32),
		"--plan=OWN-1M --sla=1m --har-keep-credentials --catalog=" + catalog + " --personas=" + personas,
		"--protocol=http2 --duration=9s --rate-scale=3 -H=A:b --har=" + trace,
		"--recalibrate --max-rps=50 --settle-timeout=0 --image=x",
		"--traffic-only --max-p99=1s --keep-going --path=/a?b=c --port=web --service=front --host=shop.test --network-path=gateway",
		"--rps=0.5 --sla=45s --warmup=50s --pattern=poisson --seed=0 --from-probe --protocol=http3 --scheme=https --target-insecure --target-sni=a",
		"--rps=5 --pattern=ramp --end-rps=9 --duration=5m --connections=2 --concurrency=3 --renew-after=9s --target-session-reuse=false",
		"--rps=5 --pattern=step --step-rps=2 --step-duration=3s --renew=never --target-timeout=1s -X=put --body=\xff -H=A:b -H=A:c",
		"--rps=5 --pattern=spike --spike=1s:2s:9,10m:1s:7 --kill-pod --kill-after=3s --kill-min-replicas=4 -H=X:common --mix=" + mix,
		"--protocol=grpc --grpc-service=orders",
	} {
		flags := parseValidateFlags(t, strings.Fields(line)...)
		want, err := flags.resolve()
		require.NoError(t, err)
		got := throughManifest(t, flags, bareValidation())
		got.Target = want.Target
		assert.Equal(t, want, got, line)
	}
}

func TestFlagsOverrideOnlyWhatTheyName(t *testing.T) {
	validation := bareValidation()
	require.NoError(t, yaml.Unmarshal([]byte(`
target: {mode: CustomPath, customPath: cart, tls: {caBundle: {configMapRef: {name: ca, key: pem}}}}
load: {baseRps: 5, calibrate: false, profile: {pattern: Ramp, endRps: 9, rampDuration: 2m}, requests: [{headers: [{name: A, value: old}, {name: B, value: kept}]}]}
disruption: {injectPodDeletion: true, minReplicasForChaos: 3}`), &validation.Spec))
	got := throughManifest(t, parseValidateFlags(t, "--end-rps=20", "--duration=1s", "--kill-after=1s", "--target-insecure", "-H=a:new"), validation)
	assert.Equal(t, load.Shape{Pattern: load.Ramp, RPS: 5, EndRPS: 20, Duration: 1e9}, got.Shape)
	assert.Equal(t, &run.Disruption{After: 1e9, MinReplicas: 3}, got.Disruption)
	assert.Equal(t, run.Destination{Path: "/cart", Scheme: "https", NetworkPath: api.ClusterIP}, got.Destination)
	assert.Equal(t, []load.Header{{Name: "B", Value: "kept"}, {Name: "a", Value: "new"}}, got.Spec.Requests[0].Headers)
}

func TestEveryFlagOfALoadHasItsField(t *testing.T) {
	flags := parseValidateFlags(t)
	flags.command.Flags().VisitAll(func(flag *pflag.Flag) {
		ofThisMachine := flag.Name == "record" || flags.pods.set.Lookup(flag.Name) != nil
		assert.NotEqual(t, ofThisMachine, slices.Contains(flags.manifestFlags(), flag.Name), "--%s", flag.Name)
	})
}

func TestTheDocsGiveEachFlagsField(t *testing.T) {
	page := textOf(t, "../../docs/manifests.md")
	for _, name := range parseValidateFlags(t).manifestFlags() {
		assert.True(t, strings.Contains(page, "`--"+name+"`"), name)
	}
}
