package edge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// Backend is a port of a Service.
type Backend struct {
	Service api.ObjectRef
	Port    corev1.ServicePort
}

// ListIngressRules reads the rules of every Ingress in the backend's namespace.
func ListIngressRules(ctx context.Context, cluster *kube.Cluster, backend Backend) ([]Rule, error) {
	ingresses, err := cluster.Typed.NetworkingV1().Ingresses(backend.Service.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the Ingresses: %w", err)
	}
	var rules []Rule
	for i := range ingresses.Items {
		rules = append(rules, ingressRules(&ingresses.Items[i], backend)...)
	}
	return rules, nil
}

func ingressRules(ingress *networkingv1.Ingress, backend Backend) (rules []Rule) {
	base := Rule{Route: api.ObjectRef{APIVersion: "networking.k8s.io/v1", Kind: "Ingress", Namespace: ingress.Namespace, Name: ingress.Name}}
	if points := ingress.Status.LoadBalancer.Ingress; len(points) > 0 {
		base.Address = cmp.Or(points[0].IP, points[0].Hostname)
	}
	add := func(host string, path networkingv1.HTTPIngressPath) {
		rule := base
		rule.Host, rule.Path = host, cmp.Or(path.Path, "/")
		switch ptr.Deref(path.PathType, networkingv1.PathTypePrefix) {
		case networkingv1.PathTypeExact:
			rule.Exact = true
		case networkingv1.PathTypeImplementationSpecific:
			// Controllers take globs or regular expressions here; what comes before those is a prefix.
			if i := strings.IndexAny(rule.Path, "*([^$"); i >= 0 {
				rule.Path = cmp.Or(strings.TrimSuffix(rule.Path[:i], "."), "/")
			}
		}
		service := path.Backend.Service
		rule.Ours = service != nil && service.Name == backend.Service.Name &&
			(service.Port.Number == backend.Port.Port || service.Port.Name != "" && service.Port.Name == backend.Port.Name)
		// Controllers redirect plain requests for a host that has a certificate.
		rule.TLS = slices.ContainsFunc(ingress.Spec.TLS, func(tls networkingv1.IngressTLS) bool {
			return len(tls.Hosts) == 0 || slices.ContainsFunc(tls.Hosts, func(pattern string) bool { return servesHost(pattern, host) })
		})
		rule.Port = defaultPort(rule.TLS)
		rules = append(rules, rule)
	}
	for _, rule := range ingress.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			add(rule.Host, path)
		}
	}
	if fallback := ingress.Spec.DefaultBackend; fallback != nil {
		add("", networkingv1.HTTPIngressPath{Backend: *fallback})
	}
	return rules
}
