//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// operator is a controller of one Deployment, owned by the Shop of the same name.
type operator struct {
	name                string
	reconciles, reports bool
}

func (n *namespace) shopGroup() string { return n.name + ".example.com" }

func (n *namespace) defineShops() {
	n.apply(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Shop, plural: shops}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`, n.shopGroup()))
	n.t.Cleanup(func() { n.kubectl("delete", "crd", "shops."+n.shopGroup(), "--wait=false") })
	n.awaitEstablished("crd/shops." + n.shopGroup())
}

// operate runs the operator until the test ends. It restores the count 3 s or more after it has seen the pods go.
func (n *namespace) operate(o operator) {
	const status = `"status": {"conditions": [{"type": "Ready", "status": %q}]}`
	uid := n.kubectlWithInput(fmt.Sprintf(`{"apiVersion": "%s/v1", "kind": "Shop", "metadata": {"name": %q}, `+status+`}`, n.shopGroup(), o.name, "True"),
		"create", "-f", "-", "-o", "jsonpath={.metadata.uid}")
	n.kubectl("patch", "deploy", o.name, "-p",
		fmt.Sprintf(`{"metadata": {"ownerReferences": [{"apiVersion": "%s/v1", "kind": "Shop", "name": %q, "uid": %q, "controller": true}]}}`, n.shopGroup(), o.name, uid))

	deployments := n.client.AppsV1().Deployments(n.name)
	var running sync.WaitGroup
	n.t.Cleanup(running.Wait)
	running.Go(func() {
		// A request that fails is made again in the next round.
		for ctx, roundsDown := n.t.Context(), 0; context.Cause(ctx) == nil; time.Sleep(300 * time.Millisecond) {
			deployment, err := deployments.Get(ctx, o.name, metav1.GetOptions{})
			if err != nil {
				continue
			}
			ready := "False"
			if roundsDown++; deployment.Status.ReadyReplicas > 0 {
				ready, roundsDown = "True", 0
			}
			if o.reports {
				n.client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath("/apis", n.shopGroup(), "v1/namespaces", n.name, "shops", o.name).
					Body(fmt.Appendf(nil, "{"+status+"}", ready)).Do(ctx)
			}
			if o.reconciles && *deployment.Spec.Replicas == 0 && roundsDown > 10 {
				deployment.Spec.Replicas = new(int32(1))
				_, _ = deployments.Update(ctx, deployment, metav1.UpdateOptions{FieldManager: "shop-operator"})
			}
		}
	})
}

func TestChaosJudgesTheOwner(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.defineShops()
	n.idle(1, "good", "mute", "idle", "expected")
	for _, each := range []operator{{"good", true, true}, {"mute", true, false}, {"idle", false, true}, {"expected", false, false}} {
		n.operate(each)
	}
	good, mute := n.scaleZero("deploy/good", "10m", "--expect-reconcile"), n.scaleZero("deploy/mute", "10m")
	idle, expected := n.scaleZero("deploy/idle", shortTTL), n.scaleZero("deploy/expected", shortTTL, "--expect-reconcile")

	weightyCodes := func(result *api.Result) []api.Code { return result.Summarize(time.Now()).Findings }
	chaos := good.wait().result(0, api.Pass).Chaos
	assert.Equal(t, []api.Manager{{Role: api.RoleOwner, Name: "Shop/good"}}, chaos.Managers)
	assert.Equal(t, api.ByController, chaos.RestoredBy)
	assert.Equal(t, "shop-operator", chaos.Writer)
	assert.Equal(t, "Ready=False", chaos.OwnerReported)
	assert.Greater(t, *chaos.RestoredSeconds, 2.0)
	require.Equal(t, []api.Code{analyze.OwnerDidNotReport}, weightyCodes(mute.wait().result(0, api.Warn)))
	require.Equal(t, []api.Code{analyze.OwnerDidNotReconcile}, weightyCodes(idle.wait().result(0, api.Warn)))
	require.Equal(t, []api.Code{analyze.OwnerDidNotReconcile, analyze.OwnerDidNotReport}, weightyCodes(expected.wait().result(1, api.Fail)))
	n.requireBack(0, 1, "deploy/good", "deploy/mute", "deploy/idle", "deploy/expected")
}
