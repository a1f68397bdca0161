package manual

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/shlex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/reflection"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/cmd"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/sandbox"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	os.Exit(sandbox.Run(m))
}

// output ends a command that would serve for ever, once it has said where.
type output struct {
	bytes.Buffer
	stop context.CancelFunc
}

func (o *output) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte("/api/test-plans")) {
		o.stop()
	}
	return o.Buffer.Write(text)
}

// plugin runs a command line with the sample workload on stdin, and returns its exit code and stderr.
func plugin(ctx context.Context, t *testing.T, line string) (int, string) {
	args, err := shlex.Split(line)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stderr := &output{stop: stop}
	streams := genericiooptions.IOStreams{In: strings.NewReader(read(t, "samples/billing.yaml")), Out: io.Discard, ErrOut: stderr}
	return cmd.Execute(ctx, streams, args), stderr.String()
}

// serve starts a server for each protocol, and returns the URL that stands in for the one in an example.
func serve(t *testing.T, identity servers.Identity) func(example, scheme string) string {
	options := servers.Options{
		TLS:      func(config *tls.Config) { config.Certificates = identity.ServerConfig(t).Certificates },
		Register: func(server *grpc.Server, _ *health.Server) { reflection.Register(server) },
	}
	urls := map[servers.Kind]string{}
	for _, kind := range servers.Kinds() {
		urls[kind] = servers.Start(t, kind, nil, options).Spec.URL
	}
	return func(example, scheme string) string {
		protocol := append(matches(`--protocol (\w+)`, example), string(load.HTTP1))[0]
		return urls[servers.Kind{Protocol: load.Protocol(protocol), TLS: scheme == "https"}]
	}
}

func TestEveryExampleRuns(t *testing.T) {
	examples, identity := Examples(t), servers.NewIdentity(t)
	require.Greater(t, len(examples), 100)
	urlFor := serve(t, identity)
	own := strings.NewReplacer("shop.Cart/Get", "grpc.health.v1.Health/Check", `{"id": "42"}`, "{}")
	origin := regexp.MustCompile(`^load (https?)://[^/ ]+`)
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))

	for _, example := range examples {
		t.Run(example, func(t *testing.T) {
			t.Chdir(Folder(t, identity, "shop"))
			begins := func(words ...string) bool {
				return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(example, word) })
			}
			// A command that needs a cluster has done its part once it calls one.
			ctx, called := context.WithCancel(t.Context())
			defer called()
			cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				called()
				w.WriteHeader(http.StatusUnauthorized)
			}))
			defer cluster.Close()

			line, fine := own.Replace(example), []int{api.ExitOK}
			switch {
			case begins("load"):
				match := origin.FindStringSubmatch(line)
				require.NotNil(t, match, "the URL comes first")
				line = strings.Replace(line, match[0], "load "+urlFor(line, match[1]), 1) + " --target-timeout 1m"
				if strings.Contains(line, "--plan") {
					line += " --time-scale 0.001 --rate-scale 0.1"
				} else {
					line += " --duration 200ms"
				}
				// A busy machine may change the verdict, but cannot make it an Error.
				fine = append(fine, api.ExitFail, api.ExitInconclusive)
			case begins("plans serve"):
				line += " --listen 127.0.0.1:0"
				fine = append(fine, api.ExitInterrupted)
			case begins("validate", "schedule install") && !strings.Contains(line, "scalevalidation/"):
				line += " --dry-run=client"
			}
			exit, stderr := plugin(ctx, t, line+" --server "+cluster.URL+" --cache-dir "+t.TempDir())
			if ctx.Err() == nil {
				assert.Contains(t, fine, exit, stderr)
			}
		})
	}
}

func TestTheSampleIsClean(t *testing.T) {
	t.Chdir(root)
	exit, stderr := plugin(t.Context(), t, "audit -f - --fail-on warn")
	assert.Zero(t, exit, stderr)
}

func TestEveryYAMLBlockIsAccepted(t *testing.T) {
	const (
		validate = "validate deploy/billing --dry-run=client "
		files    = "validate --dry-run=client -f block.yaml"
	)
	// A block is known by its first word. One that is part of a file goes after what it lacks.
	readers := map[string]struct{ line, before, indent string }{
		"apiVersion:": {line: files},
		"load:":       {files, "apiVersion: validation.scale-sentry.ek.co/v1beta1\nkind: ScaleValidation\nmetadata: {name: a}\nspec:\n  trafficOnly: true\n  targetRef: {apiVersion: apps/v1, kind: Deployment, name: a}\n", "  "},
		"version:":    {line: "plans lint block.yaml"},
		"-":           {line: validate + "--mix block.yaml"},
		"personas:":   {line: validate + "--plan BASELINE-SMOKE-5M --personas block.yaml"},
		"base-image:": {line: validate},
		"metadata:": {line: "audit --fail-on warn pdb -f block.yaml",
			before: "apiVersion: apps/v1\nkind: Deployment\nspec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a}]}}}\n"},
	}
	pages := Pages(t)
	t.Chdir(Folder(t, servers.NewIdentity(t), "shop"))
	for path, page := range pages {
		for _, block := range Blocks(page, "yaml") {
			first := strings.Fields(block)[0]
			t.Run(filepath.Base(path)+" "+first, func(t *testing.T) {
				require.Contains(t, readers, first)
				reader := readers[first]
				if first == "base-image:" {
					t.Setenv("SCALE_SENTRY_CONFIG", "block.yaml")
				}
				text := reader.before + regexp.MustCompile(`(?m)^`).ReplaceAllString(block, reader.indent)
				require.NoError(t, os.WriteFile("block.yaml", []byte(strings.Replace(text, "metadata:\n  annotations", "metadata:\n  name: a\n  annotations", 1)), 0o600))
				exit, stderr := plugin(t.Context(), t, reader.line)
				assert.Zero(t, exit, stderr)
			})
		}
	}
}

func TestLinksLeadSomewhereAndTheREADMELeadsToEveryPage(t *testing.T) {
	pages := Pages(t)
	for path, page := range pages {
		if name := filepath.Base(path); name != "README.md" {
			assert.Contains(t, pages[root+"/README.md"], "(docs/"+name+")")
		}
		for _, link := range matches(`\]\(([^):]+)\)`, page) {
			linked := page
			file, heading, _ := strings.Cut(link, "#")
			if file != "" {
				linked = read(t, filepath.Join(filepath.Dir(path), file))
			}
			if heading != "" {
				assert.Regexp(t, `(?im)^#+ \W?`+strings.ReplaceAll(heading, "-", `\W+`)+`\W?$`, linked, "%s links to %s", path, link)
			}
		}
	}
}
