//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
)

func TestChaosIsUndoneByARestorerThatGoesAfterThePlugin(t *testing.T) {
	t.Parallel()
	ways := map[string]func(n *namespace){
		"evicted":                       func(n *namespace) { n.evict(n.restorerPod()) },
		"pod deleted by force":          func(n *namespace) { n.kubectl("delete", "pod", n.restorerPod(), "--force", "--grace-period=0") },
		"job deleted":                   func(n *namespace) { n.deleteRestorerSlowly("background") },
		"job deleted in the foreground": func(n *namespace) { n.deleteRestorerSlowly("foreground") },
		"crashed, then evicted": func(n *namespace) {
			pod := n.restorerPod()
			n.crash(pod)
			n.awaitField("pod/"+pod, "{.status.containerStatuses[0].restartCount} {.status.containerStatuses[0].ready}", "1 true")
			n.awaitStandingBy(pod)
			n.evict(pod)
		},
	}
	for name, remove := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.abandonAtZero()
			remove(n)
			n.requireBack(selfRemoval, 1, "deploy/web")
		})
	}
}

// deleteRestorerSlowly keeps the pod after it has ended, to show that its rights stay by design and not by a race.
func (n *namespace) deleteRestorerSlowly(cascade string) {
	pod := "pod/" + n.restorerPod()
	n.kubectl("patch", pod, "-p", `{"metadata": {"finalizers": ["e2e.example.com/hold"]}}`)
	defer n.kubectl("patch", pod, "-p", `{"metadata": {"$deleteFromPrimitiveList/finalizers": ["e2e.example.com/hold"]}}`)
	n.kubectl("delete", "jobs", "--all", "--wait=false", "--cascade="+cascade)
	n.awaitField(pod, "{.status.phase}", "Succeeded")
	assert.Len(n.t, strings.Fields(n.kubectl("get", "serviceaccounts,roles,rolebindings", "-l", chaos.RestorerLabel, "-o", "name")), 3)
}

// abandonAtZero leaves deploy/web to its restorer, and returns what the plugin had said.
func (n *namespace) abandonAtZero(flags ...string) string {
	n.idle(1, "web")
	plugin := n.scaleZero("deploy/web", "10m", flags...)
	plugin.await(atZero)
	plugin.signal(syscall.SIGKILL)
	return plugin.wait().stderr
}

func TestChaosIsUndoneWhereAPodMayNotHoldItsRights(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	assert.Contains(t, n.abandonAtZero(n.intercept(func(request *http.Request, forward func() int) {
		if (step{method: http.MethodPatch, url: "/pods/", body: "blockOwnerDeletion"}).matches(request) {
			request.Header.Set("Impersonate-User", "powerless")
		}
		forward()
	})), "--cascade=foreground")
	n.deleteRestorerSlowly("background")
	n.requireBack(selfRemoval, 1, "deploy/web")
}

func TestChaosWithAnImageIsUndoneByTheRestorersSuccessor(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.abandonAtZero(imageFlag(t))
	first, role := n.restorerPod(), n.kubectl("get", "roles", "-o", "name")
	allow := func(verbs string) {
		n.kubectl("patch", role, "--type=json", "-p", `[{"op": "replace", "path": "/rules/0/verbs", "value": `+verbs+`}]`)
	}
	// Without its rights, the pod goes as silently as on a node that dies.
	allow(`["list"]`)
	n.eventually("its rights to go", time.Minute, func() bool { return strings.Contains(n.kubectl("logs", first), "Forbidden") })
	n.kubectl("delete", "pod", first, "--grace-period=1")
	allow(`["get", "patch"]`)
	n.awaitField("jobs", "{.items[0].status.failed} {.items[0].status.ready}", "1 1")
	n.awaitStandingBy(n.restorerPod())
	n.evict(n.restorerPod())
	n.requireBack(selfRemoval, 1, "deploy/web")
}

func (n *namespace) awaitStandingBy(pod string) {
	n.eventually("the restorer to stand by", time.Minute, func() bool { return strings.Contains(n.kubectl("logs", pod), "at zero") })
	assert.Equal(n.t, "0", n.get("deploy/web", "{.spec.replicas}"))
}

func TestChaosDoesNotHoldUpTheDeletionOfItsNamespace(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	doomed := &namespace{t: t, name: n.name + "-doomed"}
	n.kubectl("create", "namespace", doomed.name)
	t.Cleanup(func() { n.kubectl("delete", "namespace", doomed.name, "--wait=false", "--ignore-not-found") })
	doomed.abandonAtZero()
	n.kubectl("delete", "namespace", doomed.name, "--timeout=170s")
}

func TestChaosIsInconclusiveWhenItLosesItsRestorer(t *testing.T) {
	t.Parallel()
	for by, lose := range map[api.Restorer]func(n *namespace, pod string){api.ByRestorer: (*namespace).evict, api.ByPlugin: (*namespace).crash} {
		t.Run("restored by the "+string(by), func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.idle(1, "web")
			plugin := n.scaleZero("deploy/web", "10m")
			plugin.await(atZero)
			lose(n, n.restorerPod())
			result := plugin.wait().result(3, api.Inconclusive)
			requireFinding(t, result, analyze.RestorerLost)
			assert.Equal(t, by, result.Chaos.RestoredBy)
			n.requireBack(0, 1, "deploy/web")
		})
	}
}

// crash ends the agent with no chance to act.
func (n *namespace) crash(pod string) {
	// In the background, so that exec has returned before the container ends.
	n.kubectl("exec", pod, "--", "sh", "-c", "(sleep 3; kill -QUIT 1) >/dev/termination-log 2>&1 &")
}
