package schedule

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	required = append(required,
		kube.Right{Group: scalevalidation.Group, Resource: scalevalidation.Resource, Verbs: []string{"get"}, Name: r.Name},
		kube.Right{Group: scalevalidation.Group, Resource: scalevalidation.Resource + "/status", Verbs: []string{"update"}, Name: r.Name})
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

// Rules joins rights into as few rules as name the same resource and object.
func Rules(rights []kube.Right) (rules []rbacv1.PolicyRule) {
	position := map[[3]string]int{}
	for _, right := range rights {
		key := [3]string{right.Group, right.Resource, right.Name}
		if _, seen := position[key]; !seen {
			position[key] = len(rules)
			rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{right.Group}, Resources: []string{right.Resource}})
		}
		rule := &rules[position[key]]
		rule.Verbs = slices.Compact(slices.Sorted(slices.Values(append(rule.Verbs, right.Verbs...))))
		if right.Name != "" {
			rule.ResourceNames = []string{right.Name}
		}
	}
	return rules
}

func (r *Runner) identity(rights []kube.Right) []kube.Object {
	rbac := rbacv1.SchemeGroupVersion.String()
	return []kube.Object{
		&corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: r.meta(), AutomountServiceAccountToken: new(false)},
		&rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: rbac, Kind: "Role"}, ObjectMeta: r.meta(), Rules: Rules(rights)},
		&rbacv1.RoleBinding{
			TypeMeta: metav1.TypeMeta{APIVersion: rbac, Kind: "RoleBinding"}, ObjectMeta: r.meta(),
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: r.name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: r.name, Namespace: r.Namespace}},
		},
	}
}
