package store

import (
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// Rights lists what storing a workload's results takes.
func Rights(workload target.ID) []kube.Right {
	return []kube.Right{
		{Group: workload.Resource.Group, Resource: workload.Resource.Resource, Verbs: []string{"patch"}, Name: workload.Name},
		{Resource: "events", Verbs: []string{"create"}},
		{Resource: "configmaps", Verbs: []string{"create"}},
		{Resource: "configmaps", Verbs: []string{"get", "update"}, Name: HistoryName(workload.ObjectRef)},
	}
}
