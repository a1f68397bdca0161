//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// selfRemoval is the two minutes by which a restorer's objects may outlive its plugin, and a margin for a busy machine.
const selfRemoval = 3 * time.Minute

// step tells one of the plugin's requests by its method, and by parts of its URL and body.
type step struct{ name, method, url, body string }

func (s step) matches(request *http.Request) bool {
	if request.Method != s.method || !strings.Contains(request.URL.String(), s.url) {
		return false
	}
	body, _ := io.ReadAll(request.Body) // One that is cut short matches nothing.
	request.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(s.body))
}

func zeroStep() step { return step{"zero", http.MethodPatch, "/deployments/", `"replicas":0`} }

func TestChaosSurvivesAKillAfterEachStep(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	steps := []step{
		{"job", http.MethodPost, "/jobs", ""},
		{"account", http.MethodPost, "/serviceaccounts", ""},
		{"role", http.MethodPost, "/roles", ""},
		{"binding", http.MethodPost, "/rolebindings", ""},
		{"chain-begun", http.MethodPatch, "/pods/", ""},
		{"chain-made", http.MethodPatch, "/serviceaccounts/", ""},
		{"delivery", http.MethodGet, "gunzip", ""},
		{"armed", http.MethodPatch, "/jobs/", ""},
		zeroStep(),
		{"restore", http.MethodPatch, "/deployments/", `"replicas":1`},
		{"removal", http.MethodDelete, "/jobs/", ""},
	}
	var names, workloads []string
	for _, each := range steps {
		names, workloads = append(names, each.name), append(workloads, "deploy/"+each.name)
	}
	n.idle(1, names...)

	// The last steps are the plugin's only if it restores, so it is told to, and does not race its restorer to the TTL.
	const undoing = 2
	var plugins []*process
	for i, each := range steps {
		ttl := "5s"
		if i >= len(steps)-undoing {
			ttl = "10m"
		}
		started := make(chan *process, 1)
		kill := sync.OnceFunc(func() { _ = (<-started).command.Process.Kill() })
		plugin := n.scaleZero("deploy/"+each.name, ttl, n.intercept(func(request *http.Request, forward func() int) {
			last := each.matches(request)
			// The reply is still in the server's buffer, so the plugin dies without it.
			// A guarded patch that lost a race is no step yet.
			if status := forward(); last && status < http.StatusBadRequest {
				kill()
			}
		}))
		started <- plugin
		plugins = append(plugins, plugin)
	}
	for _, plugin := range plugins[len(steps)-undoing:] {
		plugin.await(atZero)
		plugin.signal(syscall.SIGINT)
	}
	for i, plugin := range plugins {
		assert.Equal(t, -1, plugin.wait().exit, "killed after step %s", steps[i].name)
	}
	assert.Contains(t, n.kubectl("get", "events", "--field-selector=involvedObject.name=zero,reason=ChaosStarting"), "About to scale from 1 to zero, for up to 5s.")
	n.requireBack(selfRemoval, 1, workloads...)
}

// TestChaosSurvivesAKillAtRandomMoments is a trial to run by hand, with E2E_RANDOM_KILLS=1.
func TestChaosSurvivesAKillAtRandomMoments(t *testing.T) {
	if os.Getenv("E2E_RANDOM_KILLS") == "" {
		t.Skip("set E2E_RANDOM_KILLS=1")
	}
	n := newNamespace(t)
	var names, workloads []string
	for i := range 20 {
		names, workloads = append(names, fmt.Sprintf("web-%d", i)), append(workloads, fmt.Sprintf("deploy/web-%d", i))
	}
	n.idle(1, names...)
	whole := n.scaleZero(workloads[0], "3s").wait()
	whole.result(0, api.Pass)
	for _, workload := range workloads {
		for killed := false; !killed; {
			plugin, moment := n.scaleZero(workload, "3s"), rand.N(whole.took)
			time.Sleep(moment)
			_ = plugin.command.Process.Kill() // A run that was over by then is tried again.
			if killed = plugin.wait().exit == -1; killed {
				t.Logf("killed after %s of %s, at %s replicas", moment.Round(time.Millisecond), whole.took.Round(time.Millisecond), n.get(workload, "{.spec.replicas}"))
			}
		}
	}
	n.requireBack(selfRemoval, 1, workloads...)
}

func TestChaosCannotInjectOnceItsRestorerHasEnded(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(1, "web")
	held, wake := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(held)
		select {
		case <-wake:
		case <-t.Context().Done():
		}
	})
	plugin := n.scaleZero("deploy/web", "10m", "--request-timeout=5m", n.intercept(func(request *http.Request, forward func() int) {
		if zeroStep().matches(request) {
			hold()
		}
		forward()
	}))
	select {
	case <-held:
	case <-plugin.exited:
		require.Fail(t, "the plugin never sent its patch")
	}
	n.requireBack(selfRemoval, 1, "deploy/web")
	pod := n.get("pods", "{.items[*].metadata.uid}")
	close(wake)
	requireFinding(t, plugin.wait().result(2, api.Error), run.RestorerNotStarted)
	n.requireBack(0, 1, "deploy/web")
	assert.Equal(t, pod, n.get("pods", "{.items[*].metadata.uid}"))
}

func TestChaosIsUndoneWhileTheAPIIsCutOff(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(1, "web", "lone")
	proxy := n.proxy()
	plugin := n.scaleZero("deploy/web", shortTTL, proxy.kubeconfig)
	plugin.await(atZero)
	proxy.cut()
	plugin.await("--current-replicas=0 --replicas=1")
	n.requireBack(selfRemoval, 1, "deploy/web")
	proxy.restore()
	result := plugin.wait().result(3, api.Inconclusive)
	requireFinding(t, result, analyze.ObservationGap)
	assert.Equal(t, api.ByRestorer, result.Chaos.RestoredBy)
	assert.Nil(t, result.Chaos.RecoverySeconds)

	// With no restorer, an interrupted plugin holds on until it can restore.
	lone := n.scaleZero("deploy/lone", "10m", "--no-restorer", proxy.kubeconfig)
	lone.await(atZero)
	proxy.cut()
	lone.signal(syscall.SIGINT)
	lone.await("Cannot restore yet")
	proxy.restore()
	lone.wait().result(130, api.Inconclusive)
	n.requireBack(0, 1, "deploy/lone")
}
