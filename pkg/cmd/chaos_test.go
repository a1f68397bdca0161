package cmd

import (
	"bytes"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestChaosRefusesBadInputBeforeItConnects(t *testing.T) {
	const sample = " -f ../../samples/billing-chaos.yaml"
	for args, want := range map[string]string{
		"scale-zero deploy/web --ttl 0":                                    "--ttl must be from 1s",
		"scale-zero deploy/web --recovery-timeout 2h":                      "--recovery-timeout must be from 1s",
		"scale-zero deploy/web --path /x":                                  "--path is about the load, and needs --rps",
		"scale-zero deploy/web --rps 5 --duration 1m":                      "unknown flag: --duration",
		"scale-zero deploy/web --no-restorer --restorer-service-account a": "pass one of them",
		"pod-kill deploy/web --count 101":                                  "--count must be from 1 to 100",
		"pod-kill deploy/web --min-ready -1":                               "must not be negative",
		"revert deploy/web -A":                                             "not both",
		"scale-nothing":                                                    "unknown command",
		"run":                                                              "-f FILE",
		"run -f ../../samples/billing.yaml":                                "found no ChaosExperiment",
		"run --max-tier 2" + sample:                                        "above --max-tier",
		"run --record x" + sample + sample:                                 "--record holds one run",
	} {
		var stderr bytes.Buffer
		streams := genericiooptions.IOStreams{In: strings.NewReader(""), Out: &bytes.Buffer{}, ErrOut: &stderr}
		assert.Equal(t, api.ExitError, Execute(t.Context(), streams, strings.Fields("chaos "+args+" --kubeconfig=testdata/absent")), args)
		assert.Contains(t, stderr.String(), want, args)
	}
}

func TestAClosedPipeEndsTheContext(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows tells of a closed pipe only on a write")
	}
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	ctx, stop := untilClosed(t.Context(), writer)
	defer stop()
	require.False(t, hungUp(writer))
	require.NoError(t, reader.Close())
	select {
	case <-ctx.Done():
	case <-time.After(10 * time.Second):
		t.Fatal("the context lives on")
	}
}
