package run

import (
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/edge"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/inventory"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// Rights lists what the validation cannot do without.
func (v Validation) Rights() []kube.Right {
	group, workloads := v.Target.Resource.Group, v.Target.Resource.Resource
	rights := []kube.Right{
		{Group: group, Resource: workloads, Verbs: []string{"get", "list", "watch"}, Name: v.Target.Name},
		{Group: group, Resource: workloads + "/scale", Verbs: []string{"get"}, Name: v.Target.Name},
		{Resource: "pods", Verbs: []string{"list", "watch", "patch"}},
		{Resource: "pods/log", Verbs: []string{"get"}},
		{Resource: "services", Verbs: []string{"list"}},
		{Group: "batch", Resource: "jobs", Verbs: []string{"create", "get", "delete"}},
	}
	if v.SLA > 0 {
		rights = append(rights, kube.Right{Group: "autoscaling", Resource: "horizontalpodautoscalers", Verbs: []string{"list", "watch"}})
	}
	if v.Pods.NeedsDelivery() {
		rights = append(rights, kube.Right{Resource: "pods/exec", Verbs: []string{"create"}})
	}
	if v.Disruption != nil {
		rights = append(rights, kube.Right{Resource: "pods", Verbs: []string{"delete"}})
	}
	if v.CABundle != nil {
		rights = append(rights, kube.Right{Resource: "configmaps", Verbs: []string{"get"}, Name: v.CABundle.Name})
	}
	if v.NetworkPath == api.Ingress && v.Host == "" {
		rights = append(rights, kube.Right{Group: "networking.k8s.io", Resource: "ingresses", Verbs: []string{"list"}})
	}
	if v.NetworkPath == api.Gateway && v.Host == "" {
		rights = append(rights, kube.Right{Group: edge.GatewayGroup, Resource: "httproutes", Verbs: []string{"list"}})
	}
	return rights
}

// OptionalRights lists what the validation uses in the workload's namespace where it may.
// Without one, it reports a check as not made or a result as not stored.
func (v Validation) OptionalRights() []kube.Right {
	rights := append(store.Rights(v.Target), []kube.Right{
		{Group: "apps", Resource: "replicasets", Verbs: []string{"get"}},
		{Group: "discovery.k8s.io", Resource: "endpointslices", Verbs: []string{"list", "watch"}},
		{Group: "metrics.k8s.io", Resource: "pods", Verbs: []string{"list"}},
		{Resource: "events", Verbs: []string{"list", "watch"}},
	}...)
	rights = append(rights, inventory.Rights(v.Target.Resource.GroupResource())...)
	switch v.NetworkPath {
	case api.Ingress:
		rights = append(rights, kube.Right{Group: "networking.k8s.io", Resource: "ingresses", Verbs: []string{"list"}})
	case api.Gateway:
		rights = append(rights,
			kube.Right{Group: edge.GatewayGroup, Resource: "httproutes", Verbs: []string{"list"}},
			kube.Right{Group: edge.GatewayGroup, Resource: "grpcroutes", Verbs: []string{"list"}},
			kube.Right{Group: edge.GatewayGroup, Resource: "gateways", Verbs: []string{"get"}})
	}
	return rights
}

// OptionalRights lists what a fault uses in the workload's namespace where it may.
func (c Chaos) OptionalRights() []kube.Right {
	return append(store.Rights(c.Target), []kube.Right{
		{Group: "apps", Resource: "replicasets", Verbs: []string{"get", "list", "patch"}},
		{Group: "apps", Resource: "deployments", Verbs: []string{"list"}},
		{Group: "apps", Resource: "statefulsets", Verbs: []string{"list"}},
		{Group: "autoscaling", Resource: "horizontalpodautoscalers", Verbs: []string{"list"}},
		{Resource: "events", Verbs: []string{"list", "watch"}},
		{Resource: "limitranges", Verbs: []string{"list"}},
		{Resource: "services", Verbs: []string{"list"}},
		{Resource: "serviceaccounts", Verbs: []string{"get"}},
		{Resource: "pods/log", Verbs: []string{"get"}},
	}...)
}
