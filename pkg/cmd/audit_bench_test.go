package cmd

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

// The objects of one workload. Their labels include one that all share, as a chart's do.
const (
	fleetLabels     = `{"app.kubernetes.io/name":"NAME","app.kubernetes.io/part-of":"shop"}`
	fleetPodSpec    = `{"containers":[{"name":"main","image":"shop:1","ports":[{"containerPort":8080}],"resources":{"requests":{"cpu":"100m"}}}]}`
	fleetDeployment = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"NAME","namespace":"SPACE"},"spec":{"replicas":2,"selector":{"matchLabels":` +
		fleetLabels + `},"template":{"metadata":{"labels":` + fleetLabels + `},"spec":` + fleetPodSpec + `}}}`
	fleetBudget = `{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":{"name":"NAME","namespace":"SPACE"},"spec":{"maxUnavailable":1,"selector":{"matchLabels":` +
		fleetLabels + `}},"status":{"currentHealthy":2,"desiredHealthy":1,"expectedPods":2,"disruptionsAllowed":1}}`
	fleetReplicaSet = `{"metadata":{"name":"NAME-h","namespace":"SPACE","ownerReferences":[{"apiVersion":"apps/v1","kind":"Deployment","name":"NAME","controller":true}]}}`
	fleetPod        = `{"metadata":{"name":"NAME-COPY","namespace":"SPACE","labels":` + fleetLabels +
		`,"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"NAME-h","controller":true}]},"spec":` + fleetPodSpec + `}`
)

// auditFleet returns that many workloads, spread over the namespaces, as JSON by resource.
func auditFleet(workloads, namespaces int) map[string][]string {
	fleet := map[string][]string{}
	for i := range workloads {
		fill := strings.NewReplacer("NAME", fmt.Sprint("app-", i), "SPACE", fmt.Sprint("ns-", i%namespaces)).Replace
		fleet["deployments"] = append(fleet["deployments"], fill(fleetDeployment))
		fleet["poddisruptionbudgets"] = append(fleet["poddisruptionbudgets"], fill(fleetBudget))
		fleet["replicasets"] = append(fleet["replicasets"], fill(fleetReplicaSet))
		fleet["pods"] = append(fleet["pods"], strings.Replace(fill(fleetPod), "COPY", "a", 1), strings.Replace(fill(fleetPod), "COPY", "b", 1))
	}
	return fleet
}

// serveFleet plays an API server that pages lists. It returns the --kubeconfig flag and a count of its calls.
func serveFleet(t testing.TB, fleet map[string][]string) (string, *atomic.Int64) {
	calls := &atomic.Int64{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		assert.Equal(t, http.MethodGet, r.Method)
		if strings.Contains(r.URL.Path, "keda.sh") {
			http.NotFound(w, r)
			return
		}
		items, next := fleet[path.Base(r.URL.Path)], ""
		from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		if items = items[from:]; len(items) > limit {
			items, next = items[:limit], strconv.Itoa(from+limit)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"metadata":{"continue":%q},"items":[%s]}`, next, strings.Join(items, ","))
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{CurrentContext: "c",
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: server.URL}}, Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c"}}}, kubeconfig))
	return "--kubeconfig=" + kubeconfig, calls
}

func TestAuditCallsGrowOnlyByPages(t *testing.T) {
	callsFor := func(workloads, namespaces int) int64 {
		kubeconfig, calls := serveFleet(t, auditFleet(workloads, namespaces))
		_, stdout, _ := auditFiles(t, "", "-A", "-o", "json", kubeconfig)
		var result api.Result
		require.NoError(t, json.Unmarshal([]byte(stdout), &result))
		require.Equal(t, api.Pass, result.Verdict, result.Reason)
		require.Len(t, result.Audit.Workloads, workloads)
		return calls.Load()
	}
	one := callsFor(1, 1)
	assert.Equal(t, one, callsFor(250, 50))
	assert.Equal(t, one+3+2, callsFor(600, 1), "a second page of three kinds, and a third of pods")
}

// BenchmarkAudit runs all four checks through the command, beside only reading the same file, as kubectl does and as we do.
func BenchmarkAudit(b *testing.B) {
	run := func(b *testing.B, args ...string) {
		for b.Loop() {
			require.Zero(b, Execute(b.Context(), genericiooptions.IOStreams{Out: io.Discard, ErrOut: os.Stderr}, append([]string{"audit"}, args...)))
		}
	}
	for _, size := range [][2]int{{1000, 1}, {10000, 1}, {1000, 100}, {10000, 1000}} {
		b.Run(fmt.Sprintf("workloads=%d/namespaces=%d", size[0], size[1]), func(b *testing.B) {
			fleet := auditFleet(size[0], size[1])
			var text []byte
			for _, object := range append(fleet["deployments"], fleet["poddisruptionbudgets"]...) {
				document, err := yaml.JSONToYAML([]byte(object))
				require.NoError(b, err)
				text = append(append(text, "---\n"...), document...)
			}
			file := filepath.Join(b.TempDir(), "fleet.yaml")
			require.NoError(b, os.WriteFile(file, text, 0o600))
			b.Run("kubectl-parse", func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, resource.NewLocalBuilder().Unstructured().Path(false, file).Do().Visit(func(*resource.Info, error) error { return nil }))
				}
			})
			b.Run("parse", func(b *testing.B) {
				for b.Loop() {
					_, err := manifest.Read(b.Context(), manifest.Sources{Paths: []string{file}})
					require.NoError(b, err)
				}
			})
			b.Run("files", func(b *testing.B) { run(b, "-f", file) })
			b.Run("live", func(b *testing.B) {
				kubeconfig, calls := serveFleet(b, fleet)
				run(b, "-A", kubeconfig)
				b.ReportMetric(float64(calls.Load())/float64(b.N), "calls/op")
			})
		})
	}
}
