//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

func TestChaosForACallerWhoMayNotCreateRoles(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(1, "web")
	editor := n.user("editor", `
- {apiGroups: [apps], resources: [deployments, deployments/scale, replicasets], verbs: [get, list, watch, patch]}
- {apiGroups: [batch], resources: [jobs], verbs: [create, patch, delete]}
- {apiGroups: [""], resources: [pods, pods/log, pods/exec, services], verbs: [get, list, watch, create]}`)

	result := n.scaleZero("deploy/web", "10m", editor).wait().result(2, api.Error)
	assert.Contains(t, result.Reason, "--restorer-service-account")
	requireFinding(t, result, api.NotChecked)
	powerless := n.scaleZero("deploy/web", "10m", editor, "--restorer-service-account=default").wait().result(2, api.Error)
	assert.Contains(t, requireFinding(t, powerless, run.RestorerNotStarted).Message, `cannot get resource "deployments"`)
	assert.Equal(t, "1", n.get("deploy/web", "{.metadata.generation}"))

	// The caller loses its rights in mid-run, and the restorer stays to do the work.
	n.paste(requireFinding(t, result, api.AccessDenied))
	account := kube.NameFor("restorer", api.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"})
	plugin := n.scaleZero("deploy/web", "10m", editor, "--restorer-service-account="+account)
	plugin.await(atZero)
	n.kubectl("delete", "rolebinding", "editor")
	n.eventually("the rights to go", time.Minute, func() bool { return n.run("chaos", "status", editor).exit == 2 })
	plugin.signal(syscall.SIGINT)
	fix := requireFinding(t, plugin.wait().result(2, api.Error), analyze.RestoreFailed).Fix
	assert.Equal(t, "0", n.get("deploy/web", "{.spec.replicas}"))
	_, withoutPlugin, _ := strings.Cut(fix, "\n")
	n.paste(api.Finding{Fix: withoutPlugin})
	n.requireBack(selfRemoval, 1, "deploy/web")
}

func TestChaosRefusesWhatTheClusterDependsOn(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(1, "web")
	outcome := n.run("chaos", "scale-zero", "deploy/web")
	assert.Equal(t, 2, outcome.exit)
	assert.Contains(t, outcome.stderr, "pass --yes")
	requireFinding(t, n.scaleZero("deploy/web", "3s", "--base-image=testbed.local/absent:1").wait().result(2, api.Error), run.RestorerNotStarted)

	// A webhook with no rules is never called.
	n.kubectl("expose", "deploy/web", "--name=hook", "--port=443")
	n.apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks: [{name: hook.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: %[1]s, name: hook}}}]`, n.name))
	t.Cleanup(func() { n.kubectl("delete", "validatingwebhookconfiguration", n.name) })
	assert.Equal(t, "--allow-api-backend", requireFinding(t, n.scaleZero("deploy/web", "3s").wait().result(2, api.Error), run.APIBackend).Fix)
	n.scaleZero("deploy/web", "3s", "--allow-api-backend", "--dry-run").wait().result(0, api.Pass)
	assert.Equal(t, "1", n.get("deploy/web", "{.metadata.generation}"))
	n.requireBack(0, 1, "deploy/web")
}

func TestChaosRefusesASystemNamespace(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	system := &namespace{t: t, name: "openshift-" + n.name}
	n.kubectl("create", "namespace", system.name)
	t.Cleanup(func() { n.kubectl("delete", "namespace", system.name, "--wait=false") })
	system.idle(1, "web")
	assert.Equal(t, "--allow-system-namespace", requireFinding(t, system.scaleZero("deploy/web", "3s").wait().result(2, api.Error), run.SystemNamespace).Fix)
	system.scaleZero("deploy/web", "3s", "--allow-system-namespace", "--dry-run").wait().result(0, api.Pass)
}
