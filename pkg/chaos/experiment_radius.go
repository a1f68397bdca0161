package chaos

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const allowedField = "spec.blastRadius.allowedNamespaces"

func (r *experimentReader) refuseReserved(field, namespace string) {
	if slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}, namespace) {
		r.refuse(field, "a ChaosExperiment may not name the namespace %s", namespace)
	}
}

// readNamespace follows the format's order. The flag comes last, and may not contradict the file.
func (r *experimentReader) readNamespace(ofMetadata, ofFlag string) {
	allowed := r.spec.BlastRadius.AllowedNamespaces
	if len(allowed) == 1 {
		r.Namespace = allowed[0]
	}
	for _, check := range r.Checks {
		r.Namespace = cmp.Or(r.Namespace, check.Namespace)
	}
	r.Namespace = cmp.Or(r.Namespace, ofMetadata, ofFlag)
	for _, namespace := range allowed {
		r.requireName(allowedField, namespace)
		r.refuseReserved(allowedField, namespace)
	}
	switch {
	case len(allowed) == 0:
		r.refuse(allowedField, "needs at least one namespace")
	case r.Namespace == "":
		r.refuse("metadata.namespace", "is required to choose among the allowed namespaces; or pass -n")
	case !slices.Contains(allowed, r.Namespace):
		r.refuse(allowedField, "must include the target's namespace, %s", r.Namespace)
	case ofFlag != "" && ofFlag != r.Namespace:
		r.refuse("-n "+ofFlag, "the experiment is for the namespace %s", r.Namespace)
	case IsOpenShiftNamespace(r.Namespace) && !r.spec.BlastRadius.AllowDangerous:
		r.refuse(allowedField, "%s needs spec.blastRadius.allowDangerous: true", r.Namespace)
	}
}

func (r *experimentReader) readBlastRadius() {
	radius := r.spec.BlastRadius
	r.MaxPods, r.Forbidden, r.AllowDangerous, r.DryRun = radius.MaxPodsAffected, radius.ForbiddenResources, radius.AllowDangerous, radius.DryRun
	switch {
	case r.MaxPods < 1:
		r.refuse("spec.blastRadius.maxPodsAffected", "is required, and must be at least 1")
	case r.Count > r.MaxPods:
		r.refuse("spec.injection.count", "%d is above spec.blastRadius.maxPodsAffected, %d", r.Count, r.MaxPods)
	}
	if resource := cmp.Or(r.spec.Target.Resource, r.spec.Target.Component+"/"+r.Name); slices.Contains(r.Forbidden, resource) {
		r.refuse("spec.blastRadius.forbiddenResources", "forbids the target, %s", resource)
	}
}
