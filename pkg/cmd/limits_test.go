package cmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// A reader that did not stop at its limit would run out of stack or memory on these.
func TestAFilePastTheLimitsIsRefused(t *testing.T) {
	const levels = 1_000_000
	folder := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	deep := write("deep.json", strings.Repeat(`{"a":`, levels)+"1"+strings.Repeat("}", levels))
	huge := write("huge.yaml", "")
	require.NoError(t, os.Truncate(huge, 1<<30))
	tripling := "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\na0: &a0 [x]\n"
	for i := range 40 {
		tripling += fmt.Sprintf("a%d: &a%[1]d [*a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	aliased := write("aliased.yaml", tripling)

	const workload = "validate deploy/billing --dry-run=client"
	for _, reader := range []struct{ command, size, aliases string }{
		{"audit -f", "128 MiB", "aliases expand"},
		{"validate --dry-run=client -f", "128 MiB", "aliases expand"},
		{"chaos run --dry-run -f", "128 MiB", "aliases expand"},
		{"plans lint", "16 MiB", "alias"},
		{workload + " --mix", "16 MiB", "its aliases"},
		{workload + " --plan=BASELINE-SMOKE-5M --personas", "16 MiB", "its aliases"},
		{workload + " --har", "256 MiB", "JSON"},
		{configVariable, "16 MiB", "unknown key"},
	} {
		t.Run(reader.command, func(t *testing.T) {
			for path, says := range map[string]string{huge: reader.size, deep: "depth|levels", aliased: reader.aliases} {
				args := append(strings.Fields(reader.command), path)
				if reader.command == configVariable {
					t.Setenv(configVariable, path)
					args = strings.Fields(workload)
				}
				got := plugin(t, args...)
				assert.Equal(t, api.ExitError, got.exit, path)
				assert.Regexp(t, filepath.Base(path)+".*("+says+")", got.stderr)
			}
		})
	}
}
