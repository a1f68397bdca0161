package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// IsOpenShiftNamespace reports whether OpenShift reserves the name.
func IsOpenShiftNamespace(name string) bool {
	return name == "openshift" || strings.HasPrefix(name, "openshift-")
}

// IsSystemNamespace reports whether Kubernetes or a platform reserves the name.
func IsSystemNamespace(name string) bool {
	return strings.HasPrefix(name, "kube-") || strings.HasPrefix(name, "gke-") || IsOpenShiftNamespace(name)
}

// DeletesVolumes reports whether scaling the workload down deletes its claims.
func DeletesVolumes(workload *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(workload.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
	claims, _, _ := unstructured.NestedSlice(workload.Object, "spec", "volumeClaimTemplates")
	return policy == "Delete" && len(claims) > 0
}

// Caller is a part of the API server that calls a Service.
type Caller struct {
	// Name is as "ValidatingWebhookConfiguration/policy".
	Name string
	// AdmitsPods means that no pod can be created while it has no answer.
	AdmitsPods bool

	namespace, service string
}

// Callers finds the admission webhooks and aggregated APIs that some pods serve.
// Each thing that it may not or cannot look at is an error in unchecked.
func Callers(ctx context.Context, cluster *kube.Cluster, namespace string, pods []labels.Set) (found []Caller, unchecked []error) {
	services, err := cluster.Typed.CoreV1().Services(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, []error{fmt.Errorf("whether it serves an admission webhook or an aggregated API: %w", err)}
	}
	theirs := slices.DeleteFunc(services.Items, func(service corev1.Service) bool {
		return len(service.Spec.Selector) == 0 || !slices.ContainsFunc(pods, func(pod labels.Set) bool { return labels.SelectorFromSet(service.Spec.Selector).Matches(pod) })
	})
	for _, source := range []struct {
		what string
		list func(context.Context, *kube.Cluster) ([]Caller, error)
	}{{"an admission webhook", webhooks}, {"an aggregated API", aggregatedAPIs}} {
		callers, err := source.list(ctx, cluster)
		if err != nil {
			unchecked = append(unchecked, fmt.Errorf("whether it serves %s: %w", source.what, err))
		}
		for _, caller := range callers {
			if caller.namespace == namespace && slices.ContainsFunc(theirs, func(service corev1.Service) bool { return service.Name == caller.service }) {
				found = append(found, caller)
			}
		}
	}
	return found, unchecked
}

func webhooks(ctx context.Context, cluster *kube.Cluster) (callers []Caller, err error) {
	add := func(name string, client admissionv1.WebhookClientConfig, policy *admissionv1.FailurePolicyType, rules []admissionv1.RuleWithOperations) {
		if client.Service != nil {
			ignored := policy != nil && *policy == admissionv1.Ignore
			callers = append(callers, Caller{name, !ignored && slices.ContainsFunc(rules, coversPods), client.Service.Namespace, client.Service.Name})
		}
	}
	admission := cluster.Typed.AdmissionregistrationV1()
	validating, err := admission.ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, each := range validating.Items {
		for _, hook := range each.Webhooks {
			add("ValidatingWebhookConfiguration/"+each.Name, hook.ClientConfig, hook.FailurePolicy, hook.Rules)
		}
	}
	mutating, err := admission.MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return callers, err
	}
	for _, each := range mutating.Items {
		for _, hook := range each.Webhooks {
			add("MutatingWebhookConfiguration/"+each.Name, hook.ClientConfig, hook.FailurePolicy, hook.Rules)
		}
	}
	return callers, nil
}

func coversPods(rule admissionv1.RuleWithOperations) bool {
	return slices.ContainsFunc(rule.APIGroups, func(group string) bool { return group == "" || group == "*" }) &&
		slices.ContainsFunc(rule.Resources, func(resource string) bool { return slices.Contains([]string{"pods", "*", "*/*"}, resource) })
}

func aggregatedAPIs(ctx context.Context, cluster *kube.Cluster) (callers []Caller, err error) {
	list, err := cluster.Dynamic.Resource(schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, each := range list.Items {
		namespace, _, _ := unstructured.NestedString(each.Object, "spec", "service", "namespace")
		service, _, _ := unstructured.NestedString(each.Object, "spec", "service", "name")
		callers = append(callers, Caller{Name: "APIService/" + each.GetName(), namespace: namespace, service: service})
	}
	return callers, nil
}
