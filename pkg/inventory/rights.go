package inventory

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// Rights lists what every check of a namespace takes, with a custom kind of workload beside the built-in ones.
func Rights(workloads schema.GroupResource) (rights []kube.Right) {
	for _, name := range []string{
		workloads.String(), "deployments.apps", "statefulsets.apps", "daemonsets.apps", "replicasets.apps", "replicationcontrollers",
		"jobs.batch", "cronjobs.batch", "horizontalpodautoscalers.autoscaling", "scaledobjects.keda.sh", "poddisruptionbudgets.policy",
		"resourcequotas", "limitranges", "services", "pods",
	} {
		resource := schema.ParseGroupResource(name)
		rights = append(rights, kube.Right{Group: resource.Group, Resource: resource.Resource, Verbs: []string{"list"}})
	}
	return rights
}
