package chaos

import (
	"context"
	"encoding/json"
	"strings"

	"al.essio.dev/pkg/shellescape"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// RestorerRight is all that a restorer may do.
func RestorerRight(workload target.ID) kube.Right {
	return kube.Right{Group: workload.Resource.Group, Resource: workload.Resource.Resource, Verbs: []string{"get", "patch"}, Name: workload.Name}
}

// accessResources are those of the objects that give the restorer its rights.
func (o RestorerOrder) accessResources() []schema.GroupVersionResource {
	if o.ServiceAccount != "" {
		return nil
	}
	return []schema.GroupVersionResource{
		corev1.SchemeGroupVersion.WithResource("serviceaccounts"),
		rbacv1.SchemeGroupVersion.WithResource("roles"), rbacv1.SchemeGroupVersion.WithResource("rolebindings"),
	}
}

// link is one of the restorer's objects, which can own another and be owned.
type link struct {
	metav1.Object
	version        schema.GroupVersion
	kind, resource string
}

func (l link) asOwner() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: l.version.String(), Kind: l.kind, Name: l.GetName(), UID: l.GetUID()}
}

// grant creates the restorer's account, Role and binding. The Job owns them from the start, so that none can be left behind.
func (r *Restorer) grant(ctx context.Context) ([]link, error) {
	if r.order.ServiceAccount != "" {
		return nil, nil
	}
	name, namespace, right := r.job.Name, r.job.Namespace, RestorerRight(r.order.Workload)
	job := link{r.job, batchv1.SchemeGroupVersion, "Job", "jobs"}
	meta := metav1.ObjectMeta{Name: name, Labels: r.order.labels(), OwnerReferences: []metav1.OwnerReference{job.asOwner()}}
	options, rbac := metav1.CreateOptions{FieldManager: kube.FieldManager}, r.cluster.Typed.RbacV1()
	account, err := r.cluster.Typed.CoreV1().ServiceAccounts(namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta, ImagePullSecrets: r.defaultPullSecrets(ctx)}, options)
	if err != nil {
		return nil, err
	}
	role, err := rbac.Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{right.Group}, Resources: []string{right.Resource}, ResourceNames: []string{right.Name}, Verbs: right.Verbs,
	}}}, options)
	if err != nil {
		return nil, err
	}
	binding, err := rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}},
	}, options)
	return []link{
		{binding, rbacv1.SchemeGroupVersion, "RoleBinding", "rolebindings"},
		{role, rbacv1.SchemeGroupVersion, "Role", "roles"},
		{account, corev1.SchemeGroupVersion, "ServiceAccount", "serviceaccounts"},
	}, err
}

// defaultPullSecrets are those that any other pod of the namespace would get.
func (r *Restorer) defaultPullSecrets(ctx context.Context) []corev1.LocalObjectReference {
	account, err := r.cluster.Typed.CoreV1().ServiceAccounts(r.job.Namespace).Get(ctx, "default", metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return account.ImagePullSecrets
}

// holdAccess makes the pod's rights outlast it. What only a Job owns is gone before its pod gets SIGTERM.
//
// The Job owns the account, that the Role, that the binding, and that the pod, each blocking its owner's deletion.
// The account's finalizer makes the garbage collector delete this chain in the foreground, however the Job went:
// the pod first. It has to be a chain, as an object with one owner that stays is released from the others.
func (r *Restorer) holdAccess(ctx context.Context, access []link, say func(format string, args ...any)) error {
	if len(access) == 0 {
		return nil
	}
	pod := link{r.pod, corev1.SchemeGroupVersion, "Pod", "pods"}
	dependent, others := pod, pod.GetOwnerReferences()
	for _, owner := range access {
		blocking := owner.asOwner()
		blocking.BlockOwnerDeletion = new(true)
		err := r.patchMetadata(ctx, dependent, metav1.ObjectMeta{OwnerReferences: append([]metav1.OwnerReference{blocking}, others...)})
		if apierrors.IsForbidden(err) && dependent == pod {
			say("Note: deleting Job %s with --cascade=foreground would take its rights before it has restored: %v", r.job.Name, err)
			return r.shareAccess(ctx, access, pod)
		}
		if err != nil {
			return err
		}
		dependent, others = owner, nil
	}
	return r.patchMetadata(ctx, dependent, metav1.ObjectMeta{Finalizers: []string{metav1.FinalizerDeleteDependents}})
}

// shareAccess lets the pod own its rights beside the Job, which holds them through a deletion in the background.
// It is for a cluster such as OpenShift, where blocking an owner's deletion takes a right that `admin` lacks.
func (r *Restorer) shareAccess(ctx context.Context, access []link, pod link) error {
	for _, each := range access {
		if err := r.patchMetadata(ctx, each, metav1.ObjectMeta{OwnerReferences: append(each.GetOwnerReferences(), pod.asOwner())}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Restorer) patchMetadata(ctx context.Context, object link, metadata metav1.ObjectMeta) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metadata})
	if err == nil {
		_, err = r.cluster.Dynamic.Resource(object.version.WithResource(object.resource)).Namespace(r.job.Namespace).
			Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
	}
	return err
}

// AccountCommands are what an administrator runs to make an account for --restorer-service-account.
func AccountCommands(workload target.ID) string {
	name, right := kube.NameFor("restorer", workload.ObjectRef), RestorerRight(workload)
	create := func(kind string, args ...string) string {
		return shellescape.QuoteCommand(append([]string{"kubectl", "create", kind, name, "-n", workload.Namespace}, args...))
	}
	return strings.Join([]string{
		"# an administrator, once; then pass --restorer-service-account " + name,
		create("serviceaccount"),
		create("role", "--verb="+strings.Join(right.Verbs, ","), "--resource="+right.Resource+"."+right.Group, "--resource-name="+right.Name),
		create("rolebinding", "--role="+name, "--serviceaccount="+workload.Namespace+":"+name),
	}, "\n")
}
