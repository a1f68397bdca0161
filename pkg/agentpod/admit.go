package agentpod

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// UnprivilegedUID is "nonroot" in distroless images.
const UnprivilegedUID = 65532

// Plan completes a Template and checks that its pods could run, changing nothing.
// It returns the agents to deliver to them, which are nil when the image has one.
func (o Options) Plan(ctx context.Context, cluster *kube.Cluster, namespace string, template *corev1.PodTemplateSpec) (agents *Agents, err error) {
	if o.NeedsDelivery() {
		if agents, err = findAgents(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotStarted, err)
		}
		template.Spec.Affinity = agents.affinity()
		agents.prepare()
	}
	return agents, Admit(ctx, cluster, namespace, template)
}

// Admit fits the template to the namespace and has the server try it, changing nothing.
func Admit(ctx context.Context, cluster *kube.Cluster, namespace string, template *corev1.PodTemplateSpec) error {
	if ranges, err := cluster.Typed.CoreV1().LimitRanges(namespace).List(ctx, metav1.ListOptions{}); err == nil {
		fitLimitRanges(&template.Spec.Containers[0].Resources, ranges.Items)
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
