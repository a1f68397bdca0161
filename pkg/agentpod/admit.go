package agentpod

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// UnprivilegedUID is "nonroot" in distroless images.
const UnprivilegedUID = 65532

// Admit fits the template to the namespace and has the server try it, changing nothing.
func Admit(ctx context.Context, cluster *kube.Cluster, namespace string, template *corev1.PodTemplateSpec) error {
	if ranges, err := cluster.Typed.CoreV1().LimitRanges(namespace).List(ctx, metav1.ListOptions{}); err == nil {
		FitLimitRanges(&template.Spec.Containers[0].Resources, ranges.Items)
	}
	if !assignsUID(ctx, cluster, namespace, template) {
		security := template.Spec.SecurityContext
		security.RunAsUser, security.RunAsGroup = new(int64(UnprivilegedUID)), new(int64(UnprivilegedUID))
	}
	// Creating Jobs is enough to run. A refusal of the pod then shows in the Job's Events.
	_, err := dryRun(ctx, cluster, namespace, template)
	if err == nil || apierrors.IsForbidden(err) && strings.Contains(err.Error(), `cannot create resource "pods"`) {
		return nil
	}
	if status := apierrors.APIStatus(nil); !errors.As(err, &status) {
		return fmt.Errorf("try our pod by a dry run: %w", err)
	}
	return fmt.Errorf("%w: %w", ErrNotStarted, err)
}

// assignsUID reports whether the platform gives pods their UID, and so would refuse one of ours.
func assignsUID(ctx context.Context, cluster *kube.Cluster, namespace string, template *corev1.PodTemplateSpec) bool {
	// OpenShift admits a pod by who creates it, so an administrator's dry run would not show this.
	if cluster.Serves(ctx, "security.openshift.io") == nil {
		return true
	}
	pod, err := dryRun(ctx, cluster, namespace, template)
	if err != nil {
		return false
	}
	for _, container := range pod.Spec.Containers {
		if container.Name == Container && container.SecurityContext.RunAsUser != nil {
			return true
		}
	}
	return pod.Spec.SecurityContext.RunAsUser != nil
}

func dryRun(ctx context.Context, cluster *kube.Cluster, namespace string, template *corev1.PodTemplateSpec) (*corev1.Pod, error) {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.GenerateName = "scale-sentry-"
	return cluster.Typed.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: kube.FieldManager})
}

// FitLimitRanges moves requests and limits into what the namespace allows.
func FitLimitRanges(resources *corev1.ResourceRequirements, ranges []corev1.LimitRange) {
	for name, limit := range resources.Limits {
		request, ratio := resources.Requests[name], math.Inf(1)
		for _, each := range ranges {
			for _, item := range each.Spec.Limits {
				if item.Type == corev1.LimitTypePersistentVolumeClaim {
					continue
				}
				if most, set := item.Max[name]; set {
					request, limit = lesser(request, most), lesser(limit, most)
				}
				if least, set := item.Min[name]; set {
					request, limit = greater(request, least), greater(limit, least)
				}
				if most, set := item.MaxLimitRequestRatio[name]; set {
					ratio = min(ratio, most.AsApproximateFloat64())
				}
			}
		}
		least := resource.NewMilliQuantity(int64(math.Ceil(float64(limit.MilliValue())/ratio)), limit.Format)
		if name != corev1.ResourceCPU {
			least.RoundUp(0)
		}
		resources.Requests[name], resources.Limits[name] = greater(request, *least), limit
	}
}

func lesser(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) <= 0 {
		return a
	}
	return b
}

func greater(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) >= 0 {
		return a
	}
	return b
}
