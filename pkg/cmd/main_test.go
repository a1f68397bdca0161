package cmd

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/test/sandbox"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Run(m)) }

// ran is what a user has once a command has ended.
type ran struct {
	exit           int
	stdout, stderr string
}

func plugin(t testing.TB, args ...string) ran { return pluginReading(t, "", args...) }

func pluginReading(t testing.TB, stdin string, args ...string) ran {
	var out, errOut bytes.Buffer
	exit := Execute(t.Context(), genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &errOut}, args)
	return ran{exit, out.String(), errOut.String()}
}

// document is the result of a command with -o json.
func (r ran) document(t testing.TB) (result *api.Result) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(r.stdout), &result), r.stderr)
	return result
}

func textOf(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
