package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
)

const (
	// armLimit is how long a running restorer has to prove its rights.
	armLimit = 15 * time.Second
	armPoll  = 100 * time.Millisecond
)

// Restorer is the Job that undoes one run's scale to zero if the plugin does not.
type Restorer struct {
	cluster *kube.Cluster
	order   RestorerOrder
	job     *batchv1.Job
	agents  *agentpod.Agents
	// claimed is set before the Job is created, as a request that fails may still have taken effect.
	claimed bool
	pods    *agentpod.Pods
	pod     *corev1.Pod
}

// PlanRestorer checks that the restorer could run, and creates nothing.
func PlanRestorer(ctx context.Context, cluster *kube.Cluster, order RestorerOrder) (r *Restorer, err error) {
	r = &Restorer{cluster: cluster, order: order, job: order.job()}
	template := &r.job.Spec.Template
	r.agents, err = order.Pods.Plan(ctx, cluster, r.job.Namespace, template)
	// A dry run is refused for an account that does not exist yet.
	template.Spec.ServiceAccountName = cmp.Or(order.ServiceAccount, order.name())
	return r, err
}

// Name is that of the Job.
func (r *Restorer) Name() string { return r.job.Name }

func (r *Restorer) jobs() batchclient.JobInterface {
	return r.cluster.Typed.BatchV1().Jobs(r.job.Namespace)
}

// Start returns once the restorer has armed the workload. Its pod is followed until watching ends.
func (r *Restorer) Start(ctx, watching context.Context, say func(format string, args ...any)) error {
	err := r.start(ctx, watching, say)
	var busy *restore.BusyError
	if err == nil || errors.Is(err, agentpod.ErrNotStarted) || errors.As(err, &busy) || errors.Is(err, restore.ErrGone) {
		return err
	}
	return fmt.Errorf("%w: %w", agentpod.ErrNotStarted, err)
}

func (r *Restorer) start(ctx, watching context.Context, say func(format string, args ...any)) error {
	r.claimed = true
	// An interrupted request could create the Job after Remove has looked for it.
	job, err := r.jobs().Create(context.WithoutCancel(ctx), r.job, metav1.CreateOptions{FieldManager: kube.FieldManager})
	if err != nil {
		return err
	}
	r.job = job
	access, err := r.grant(ctx)
	if err != nil {
		return err
	}
	if err := r.awaitPod(ctx, watching, say); err != nil {
		return err
	}
	if err := r.holdAccess(ctx, access, say); err != nil {
		return err
	}
	if err := r.agents.Deliver(ctx, r.cluster, r.pod); err != nil {
		return err
	}
	if err := r.awaitArmed(ctx); err != nil {
		return err
	}
	return r.extendDeadline(ctx)
}

func (r *Restorer) awaitPod(ctx, watching context.Context, say func(format string, args ...any)) (err error) {
	if r.pods, err = agentpod.WatchPods(watching, r.cluster, r.job); err != nil {
		return err
	}
	const limit = startDeadline - armLimit
	starting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var delay string
	ready, err := r.pods.AwaitReady(starting, 1, func(reason string) {
		delay = reason
		say("Waiting for the restorer: %s", reason)
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("its pod was not Ready after %s. %s", limit, delay)
	case err == nil:
		r.pod = ready[0]
	}
	return err
}

func (r *Restorer) awaitArmed(ctx context.Context) error {
	client := Client{r.cluster, r.order.Workload}
	for began := time.Now(); ; {
		err := restore.Armed(ctx, client, r.order.Claim)
		ended, late := r.Ended(), time.Since(began) > armLimit
		// An arm that is another run's may be one that ours is about to replace, so only a marker settles it at once.
		var busy *restore.BusyError
		switch contested := errors.As(err, &busy) && busy.Marker.Count == ""; {
		case contested && (ended || late), !contested && !errors.Is(err, restore.ErrNotArmed):
			return err
		case ended || late:
			return fmt.Errorf("it did not prove that it can patch %s: %s", r.order.Workload.TypeName(), r.lastWords(ctx))
		}
		if !kube.Pause(ctx, armPoll) {
			return ctx.Err()
		}
	}
}

func (r *Restorer) lastWords(ctx context.Context) string {
	log, err := r.cluster.Typed.CoreV1().Pods(r.pod.Namespace).GetLogs(r.pod.Name, &corev1.PodLogOptions{Container: agentpod.Container, TailLines: new(int64(1))}).DoRaw(ctx)
	switch said := strings.TrimSpace(string(log)); {
	case err != nil:
		return "its log cannot be read: " + err.Error()
	case strings.HasPrefix(said, "armed"), strings.HasPrefix(said, string(restore.Untouched)):
		return "something removed its annotation " + restore.ArmedAnnotation + ", as it would the marker"
	default:
		return cmp.Or(said, "it logged nothing")
	}
}

// Ended reports whether the restorer was last seen to have stopped, for whatever reason.
func (r *Restorer) Ended() bool {
	fate, _ := r.pods.Fate(r.pod.Name)
	return fate != ""
}

// Lost says how the restorer went other than by finishing its work, or "".
func (r *Restorer) Lost(ctx context.Context) string {
	// It restores on SIGTERM, and so before the watch on its pod need have shown anything.
	pod, err := r.cluster.Typed.CoreV1().Pods(r.pod.Namespace).List(ctx, kube.Named(r.pod.Name))
	fate, _ := r.pods.Fate(r.pod.Name)
	switch {
	case fate != "" && fate != "exited with code 0":
		return fate
	case err == nil && (len(pod.Items) == 0 || pod.Items[0].DeletionTimestamp != nil):
		return "was evicted or deleted"
	default:
		return ""
	}
}

// Remove deletes the Job, which makes a restorer that still runs undo the fault. Call it whatever Start returned.
func (r *Restorer) Remove(ctx context.Context) error {
	if !r.claimed {
		return nil
	}
	err := kube.Persist(ctx, func(ctx context.Context) error {
		return r.jobs().Delete(ctx, r.job.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("could not delete Job %s, which ends and removes itself: %w", r.job.Name, err)
	}
	return nil
}

// AwaitRemoved returns once the pod and its rights are gone, or cannot be looked for.
func (r *Restorer) AwaitRemoved(ctx context.Context) {
	for _, each := range append(r.order.accessResources(), corev1.SchemeGroupVersion.WithResource("pods")) {
		for r.claimed {
			left, err := r.cluster.Dynamic.Resource(each).Namespace(r.job.Namespace).List(ctx, metav1.ListOptions{LabelSelector: r.selector()})
			if err != nil || len(left.Items) == 0 || !kube.Pause(ctx, armPoll) {
				break
			}
		}
	}
}

// selector leaves out the generator, which has the same run's label.
func (r *Restorer) selector() string { return RestorerLabel + "=" + r.order.Claim.Run }
