package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

// Folder makes a reader's working folder: the samples, and a file for each name that an example uses.
// Its samples are for the given namespace in place of shop.
func Folder(t *testing.T, identity servers.Identity, namespace string) string {
	sample := func(name string) string { return read(t, root+"/samples/"+name) }
	firstYAML := func(page string) string { return Blocks(read(t, root+"/docs/"+page), "yaml")[0] }
	experiment := strings.ReplaceAll(sample("billing-chaos.yaml"), "[shop]", "["+namespace+"]")
	recording := read(t, root+"/pkg/record/testdata/format1/pass.jsonl")
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(folder, "samples"), os.DirFS(root+"/samples")))
	for names, text := range map[string]string{
		"samples/billing-chaos.yaml experiments/billing.yaml dashboard-scale-zero.yaml": experiment,
		"run.jsonl baseline.jsonl main.json branch.json":                                recording,

		"overlays/prod/kustomization.yaml": "resources: [billing.yaml]",
		"overlays/prod/billing.yaml":       sample("billing.yaml"),
		"validations/billing.yaml":         sample("validations/billing.yaml"),
		"nightly.yaml":                     sample("validations/billing-nightly.yaml"),
		"catalog.yaml":                     firstYAML("catalog.md"),
		"mix.yaml":                         firstYAML("load.md"),
		"order.json avatar.png":            `{"sku": "A-17"}`,
		"secret-headers.txt":               "Authorization: Bearer open-sesame",
		"checkout.har":                     `{"log": {"entries": [{"startedDateTime": "2026-01-01T00:00:00Z", "request": {"method": "GET", "url": "http://shop.test/"}}]}}`,
		"ca.pem":                           string(identity.CA),
		"client.pem":                       string(identity.Cert),
		"client-key.pem":                   string(identity.Key),
	} {
		for name := range strings.FieldsSeq(names) {
			path := filepath.Join(folder, name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return folder
}
