package model

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/condition"
)

// Pod is a pod, with or without an owner.
type Pod struct {
	Object
	Spec        *corev1.PodSpec
	Phase       corev1.PodPhase
	Ready       bool
	Terminating bool
	// Mirror is the API's copy of a pod that a kubelet runs from its own files.
	Mirror bool
}

func newPod(pod *corev1.Pod, place Place) *Pod {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return &Pod{
		Object:      newObject("v1", KindPod, &pod.ObjectMeta, place),
		Spec:        &pod.Spec,
		Phase:       pod.Status.Phase,
		Terminating: pod.DeletionTimestamp != nil,
		Mirror:      mirror,
		Ready:       condition.OfPod(pod, corev1.PodReady).Status == corev1.ConditionTrue,
	}
}

// Active reports whether the pod runs, or is still to.
func (p *Pod) Active() bool {
	return !p.Terminating && p.Phase != corev1.PodSucceeded && p.Phase != corev1.PodFailed
}
