package fleet

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

func jobOfRun(run string) *batchv1.Job {
	return Order{RunID: run, Workload: api.ObjectRef{Kind: "Deployment", Namespace: "shop", Name: "web"}}.job()
}

func fleetOn(client *fake.Clientset) *Fleet {
	return &Fleet{cluster: &kube.Cluster{Clients: kube.Clients{Typed: client}}, runID: "new", job: jobOfRun("new"), claimed: true}
}

func TestAFinishedJobThatDoesNotGoCanBeInterrupted(t *testing.T) {
	stuck := jobOfRun("old")
	stuck.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
	client := fake.NewClientset(stuck)
	ctx, interrupt := context.WithCancel(t.Context())
	client.PrependReactor("delete", "jobs", func(clienttesting.Action) (bool, runtime.Object, error) {
		interrupt()
		return true, nil, nil
	})
	require.ErrorContains(t, fleetOn(client).Start(ctx, ctx, load.Spec{}, nil, nil), "finalizers")
}

func TestRemoveDoesNotWaitForTheRunsRestorer(t *testing.T) {
	client := fake.NewClientset(jobOfRun("new"), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "restorer", Labels: agentpod.Labels("new")}})
	ctx, noWaiting := context.WithCancel(t.Context())
	noWaiting()
	require.NoError(t, fleetOn(client).Remove(ctx))
}
