package inventory

import "github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"

// WorkloadRights lists what ForWorkload reads in the workload's namespace, custom kinds apart.
func WorkloadRights() (rights []kube.Right) {
	for _, each := range [][]string{
		{"", "pods", "services", "replicationcontrollers", "resourcequotas", "limitranges"},
		{"apps", "deployments", "statefulsets", "daemonsets", "replicasets"},
		{"batch", "jobs", "cronjobs"},
		{"autoscaling", "horizontalpodautoscalers"},
		{"policy", "poddisruptionbudgets"},
		{"keda.sh", "scaledobjects"},
	} {
		for _, resource := range each[1:] {
			rights = append(rights, kube.Right{Group: each[0], Resource: resource, Verbs: []string{"list"}})
		}
	}
	return rights
}
