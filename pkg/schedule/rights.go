package schedule

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// rights lists what the pod needs: the run's own rights, and those for its spec and its report.
func (r *Runner) rights(v run.Validation) (required, optional []kube.Right) {
	required, optional = append(v.Rights(), kube.Right{Resource: "configmaps", Verbs: []string{"create"}}), v.OptionalRights()
	for _, name := range r.Spec.Secrets() {
		required = append(required, kube.Right{Resource: "secrets", Verbs: []string{"get"}, Name: name})
	}
	if r.Stored == nil {
		return required, optional
	}
	required = append(required, StoredRights(r.Name)...)
	if r.timetable != nil {
		required = append(required, kube.Right{Group: "batch", Resource: "cronjobs", Verbs: []string{"patch"}, Name: r.name})
	}
	return required, slices.DeleteFunc(optional, func(right kube.Right) bool { return right.Name == store.HistoryName(v.Target.ObjectRef) })
}

// installerRights lists what making the objects takes.
func (r *Runner) installerRights() []kube.Right {
	verbs, head := []string{"get", "create", "update"}, "cronjobs"
	if r.timetable == nil {
		verbs, head = []string{"get", "create"}, "jobs"
	}
	rights := []kube.Right{{Group: "batch", Resource: head, Verbs: append([]string{"patch", "delete"}, verbs...)}}
	if r.Stored == nil {
		rights = append(rights, kube.Right{Resource: "secrets", Verbs: verbs})
	}
	if r.ServiceAccount == "" {
		rights = append(rights, kube.Right{Resource: "serviceaccounts", Verbs: verbs},
			kube.Right{Group: rbacv1.GroupName, Resource: "roles", Verbs: verbs}, kube.Right{Group: rbacv1.GroupName, Resource: "rolebindings", Verbs: verbs})
	}
	return rights
}

// grantable drops the rights that the caller lacks, since Kubernetes lets nobody grant those.
func grantable(ctx context.Context, cluster *kube.Cluster, namespace string, rights []kube.Right) (held, lacking []kube.Right) {
	lacking = cluster.Lacking(ctx, namespace, rights)
	return slices.DeleteFunc(rights, func(right kube.Right) bool {
		return slices.ContainsFunc(lacking, func(each kube.Right) bool {
			return each.Group == right.Group && each.Resource == right.Resource && each.Name == right.Name && slices.Contains(right.Verbs, each.Verbs[0])
		})
	}), lacking
}

// ManagerRights lists what it takes to install, list, suspend, resume and remove schedules and detached runs,
// and to fetch their reports. Nobody can grant a right that they lack, so the run's own are among them.
func ManagerRights(v run.Validation, stored bool) []kube.Right {
	installer := Runner{timetable: &scalevalidation.Timetable{}}
	rights := slices.Concat(v.Rights(), installer.installerRights(), (&Runner{}).installerRights(), []kube.Right{
		{Group: "batch", Resource: "cronjobs", Verbs: []string{"list"}},
		{Group: "batch", Resource: "jobs", Verbs: []string{"list"}},
		{Resource: "configmaps", Verbs: []string{"create", "get"}},
		{Resource: "pods", Verbs: []string{"delete"}},
	})
	if stored {
		rights = append(rights, kube.Right{Group: scalevalidation.Group, Resource: scalevalidation.Resource, Verbs: []string{"patch"}})
	}
	return rights
}

// StoredRights lists what running a stored ScaleValidation takes.
func StoredRights(name string) []kube.Right {
	return []kube.Right{
		{Group: scalevalidation.Group, Resource: scalevalidation.Resource, Verbs: []string{"get"}, Name: name},
		{Group: scalevalidation.Group, Resource: scalevalidation.Resource + "/status", Verbs: []string{"update"}, Name: name},
	}
}
