package chaos

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// Owner is the object's controller, or else its first owner, or nil. OLM, for one, does not mark itself as the controller.
func Owner(object metav1.Object) *metav1.OwnerReference {
	owners := object.GetOwnerReferences()
	if len(owners) == 0 {
		return nil
	}
	return cmp.Or(metav1.GetControllerOf(object), &owners[0])
}

// Managers lists what has a say in a workload, by the marks that each leaves on it.
func Managers(workload metav1.Object, hpas []*autoscale.HPA) (managers []api.Manager) {
	labels, annotations := workload.GetLabels(), workload.GetAnnotations()
	add := func(role api.ManagerRole, name string, writers ...string) {
		if name != "" || slices.ContainsFunc(workload.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return slices.Contains(writers, entry.Manager) }) {
			managers = append(managers, api.Manager{Role: role, Name: name})
		}
	}
	olm := labels["olm.owner"]
	if owner := Owner(workload); owner != nil && owner.Kind == "ClusterServiceVersion" {
		olm = owner.Name
	} else if owner != nil {
		add(api.RoleOwner, owner.Kind+"/"+owner.Name)
	}
	add(api.RoleOLM, olm)
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	add(api.RoleArgoCD, cmp.Or(application, labels["argocd.argoproj.io/instance"]), "argocd-controller", "argocd-application-controller")
	add(api.RoleFlux, cmp.Or(labels["kustomize.toolkit.fluxcd.io/name"], labels["helm.toolkit.fluxcd.io/name"]), "kustomize-controller", "helm-controller")
	for _, hpa := range hpas {
		if settings := autoscale.SettingsOf(hpa); settings.Kind == autoscale.ScaledObject {
			add(api.RoleKEDA, settings.Name)
		} else {
			add(api.RoleHPA, hpa.Name)
		}
	}
	return managers
}
