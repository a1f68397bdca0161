package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

const (
	// RestorerLabel holds the run's id on the restorer's pod and rights.
	RestorerLabel = kube.Prefix + "restorer"
	// startDeadline is the Job's deadline until it has armed, so that one whose plugin died early is soon gone.
	startDeadline = 100 * time.Second
	// lingering is how long the finished Job stays.
	lingering = 5 * time.Second
	// gracePeriod is how long an evicted restorer keeps trying an API server that does not answer.
	gracePeriod = 90 * time.Second
	// successors is how often a restorer with the agent in its image is started again.
	successors = 3
)

// RestorerOrder says what restorer a run needs.
type RestorerOrder struct {
	Workload target.ID
	Claim    restore.Claim
	TTL      time.Duration
	// ServiceAccount, if set, has the rights already, so that no Role is made.
	ServiceAccount string
	Pods           agentpod.Options
}

// RestorerRight is all that a restorer may do.
func RestorerRight(workload target.ID) kube.Right {
	return kube.Right{Group: workload.Resource.Group, Resource: workload.Resource.Resource, Verbs: []string{"get", "patch"}, Name: workload.Name}
}

// Rights lists what it takes to start the restorer.
func (o RestorerOrder) Rights() []kube.Right {
	rights := []kube.Right{{Group: batchv1.GroupName, Resource: "jobs", Verbs: []string{"create", "patch", "delete"}}}
	if o.Pods.NeedsDelivery() {
		rights = append(rights, kube.Right{Resource: "pods/exec", Verbs: []string{"create"}})
	}
	for _, each := range o.accessResources() {
		rights = append(rights, kube.Right{Group: each.Group, Resource: each.Resource, Verbs: []string{"create", "patch"}})
	}
	return rights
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

func (o RestorerOrder) name() string { return "scale-sentry-restorer-" + o.Claim.Run }

func (o RestorerOrder) labels() map[string]string {
	labels := agentpod.Labels(o.Claim.Run)
	labels[RestorerLabel] = o.Claim.Run
	return labels
}

func (o RestorerOrder) job() *batchv1.Job {
	id := o.Workload
	order, _ := json.Marshal(restore.Order{ // Text and numbers always encode.
		Claim: o.Claim, TTL: o.TTL, Path: path.Join("/apis", id.APIVersion, "namespaces", id.Namespace, id.Resource.Resource, id.Name),
	})
	template := o.Pods.Template(o.Claim.Run, corev1.ResourceRequirements{
		// Memory within its request keeps it from being the first that a node under pressure evicts.
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
	}, "restore", string(order))
	// A mesh's sidecar would stop with the pod, just when the restorer needs the network, and keep the Job from ending.
	template.Labels["sidecar.istio.io/inject"] = "false"
	maps.Copy(template.Annotations, map[string]string{"linkerd.io/inject": "disabled", "consul.hashicorp.com/connect-inject": "false"})
	template.Spec.ServiceAccountName, template.Spec.AutomountServiceAccountToken = o.ServiceAccount, new(true)
	// A restart in place, after a crash or a reboot, keeps the agent that was delivered.
	template.Spec.RestartPolicy, template.Spec.TerminationGracePeriodSeconds = corev1.RestartPolicyOnFailure, new(int64(gracePeriod.Seconds()))
	maps.Copy(template.Labels, o.labels())
	retries := int32(successors)
	if o.Pods.NeedsDelivery() {
		// A new pod would wait for an agent in vain. A restart then fails the Job, whose SIGTERM makes the agent restore.
		retries = 0
	}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: o.name(), Namespace: id.Namespace, Labels: o.labels()},
		Spec: batchv1.JobSpec{
			Template: template, BackoffLimit: &retries,
			// An evicted restorer that has done its work and exited 0 needs no successor.
			PodReplacementPolicy:    new(batchv1.Failed),
			ActiveDeadlineSeconds:   new(int64(startDeadline.Seconds())),
			TTLSecondsAfterFinished: new(int32(lingering.Seconds())),
		},
	}
}

func jobAsOwner(job *batchv1.Job) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: job.Name, UID: job.UID}
}

// grant creates the restorer's rights. The Job owns them from the start, so that none can be left behind.
func (r *Restorer) grant(ctx context.Context) error {
	if r.order.ServiceAccount != "" {
		return nil
	}
	name, namespace, right := r.job.Name, r.job.Namespace, RestorerRight(r.order.Workload)
	meta := metav1.ObjectMeta{Name: name, Labels: r.order.labels(), OwnerReferences: []metav1.OwnerReference{jobAsOwner(r.job)}}
	options, rbac := metav1.CreateOptions{FieldManager: kube.FieldManager}, r.cluster.Typed.RbacV1()
	_, err := r.cluster.Typed.CoreV1().ServiceAccounts(namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta, ImagePullSecrets: r.defaultPullSecrets(ctx)}, options)
	if err == nil {
		_, err = rbac.Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{right.Group}, Resources: []string{right.Resource}, ResourceNames: []string{right.Name}, Verbs: right.Verbs,
		}}}, options)
	}
	if err == nil {
		_, err = rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}},
		}, options)
	}
	return err
}

// defaultPullSecrets are those that any other pod of the namespace would get.
func (r *Restorer) defaultPullSecrets(ctx context.Context) []corev1.LocalObjectReference {
	account, err := r.cluster.Typed.CoreV1().ServiceAccounts(r.job.Namespace).Get(ctx, "default", metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return account.ImagePullSecrets
}

// shareOwnership lets the pod own its rights too. What only a Job owns is gone before its pod gets SIGTERM.
func (r *Restorer) shareOwnership(ctx context.Context) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{
		jobAsOwner(r.job), {APIVersion: "v1", Kind: "Pod", Name: r.pod.Name, UID: r.pod.UID},
	}}})
	if err != nil {
		return err
	}
	var patches errgroup.Group
	for _, each := range r.order.accessResources() {
		patches.Go(func() error {
			_, err := r.cluster.Dynamic.Resource(each).Namespace(r.job.Namespace).Patch(ctx, r.job.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
			return err
		})
	}
	return patches.Wait()
}

// extendDeadline gives an armed restorer the time for its work, and as long again as it had to start.
func (r *Restorer) extendDeadline(ctx context.Context) error {
	deadline := 2*startDeadline + restore.InjectWithin + r.order.TTL
	patch := fmt.Sprintf(`{"spec":{"activeDeadlineSeconds":%d}}`, int64(deadline.Seconds()))
	_, err := r.jobs().Patch(ctx, r.job.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: kube.FieldManager})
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
