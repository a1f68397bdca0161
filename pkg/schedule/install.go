package schedule

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// Install makes a CronJob that runs the validation on its schedule, or brings ours up to date.
func Install(ctx context.Context, env run.Env, cluster *kube.Cluster, r Runner) *api.Result {
	if r.timetable, _ = r.Spec.Timetable(); r.timetable == nil {
		return r.Refused(ErrNoSchedule)
	}
	// The controller names a Job by its minute, and backs off when that name is taken.
	if first := r.timetable.Next(time.Now()); r.timetable.Next(first).Sub(first) < time.Minute {
		env.Console.Say("Note: a CronJob starts at most one run a minute, and unevenly when asked for more; `schedule run` keeps a shorter period.")
	}
	r.name = runnerName(r.Name, cronJobNameLength)
	return (&installation{Runner: &r, env: env, cluster: cluster}).do(ctx)
}

// Detach starts a Job that runs the validation once, and returns when its pod is up.
func Detach(ctx context.Context, env run.Env, cluster *kube.Cluster, r Runner) *api.Result {
	r.name = runnerName(r.Name, cronJobNameLength) + "-" + strings.ToLower(rand.Text()[:5])
	return (&installation{Runner: &r, env: env, cluster: cluster}).do(ctx)
}

// ErrNoSchedule refuses to repeat what does not say when.
var ErrNoSchedule = errors.New("the validation has no schedule; set spec.schedule or pass --schedule, such as @daily")

// installation is a Runner on its way into a cluster.
type installation struct {
	*Runner
	env     run.Env
	cluster *kube.Cluster

	pod corev1.PodTemplateSpec
	// parts are what the Job or CronJob needs and owns.
	parts            []kube.Object
	isNew, suspended bool
}

func (in *installation) do(ctx context.Context) *api.Result {
	checked, goOn := in.check(ctx)
	if !goOn {
		return checked
	}
	if err := in.plan(ctx); err != nil {
		return in.Refused(err)
	}
	if in.env.DryRun {
		return in.show(checked)
	}
	in.env.Console.Say("Context    %s", in.cluster.Context)
	in.env.Console.Say("Workload   %s", in.Workload())
	in.env.Console.Say("Load       %s", checked.DryRun.Description)
	question := "Start this run in the cluster?"
	if in.timetable != nil {
		question = fmt.Sprintf("Have the cluster run this on the schedule %s?", in.timetable)
	}
	if err := in.env.Console.Confirm(ctx, question); err != nil {
		return in.Refused(err)
	}
	head := in.head(in.pod, in.suspended || in.isNew)
	if err := in.create(ctx, head); err != nil {
		if in.isNew && head.GetUID() != "" {
			_ = clientFor(in.cluster, head).Delete(context.WithoutCancel(ctx), in.name, inBackground()) // The first failure is the one to tell.
		}
		return in.Refused(err)
	}
	return in.started(ctx, head)
}

// create holds a new Job or CronJob back until it has its parts. It comes first, so that it owns them.
func (in *installation) create(ctx context.Context, head kube.Object) error {
	if err := put(context.WithoutCancel(ctx), in.cluster, head, nil); err != nil {
		return err
	}
	for _, part := range in.parts {
		part.SetOwnerReferences([]metav1.OwnerReference{ownerOf(head)})
		if err := put(ctx, in.cluster, part, nil); err != nil {
			return err
		}
	}
	if !in.isNew || in.suspended {
		return nil
	}
	if err := setSuspend(ctx, clientFor(in.cluster, head), in.name, false); err != nil {
		return err
	}
	if job, ok := head.(*batchv1.Job); ok {
		return in.awaitPod(ctx, job)
	}
	return nil
}

// awaitPod finds an image that cannot be pulled while the laptop is still open.
func (in *installation) awaitPod(ctx context.Context, job *batchv1.Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pods, err := agentpod.WatchPods(ctx, in.cluster, job)
	if kube.Refused(err) {
		return nil // The caller may not look.
	}
	if err == nil {
		_, err = pods.AwaitReady(ctx, 1, func(reason string) { in.env.Console.Say("Waiting for the pod: %s", reason) })
	}
	if err != nil {
		if result, _ := reportOf(in.cluster, job).Result(ctx); result != nil {
			return nil // It has ended already.
		}
	}
	return err
}

func (in *installation) started(ctx context.Context, head kube.Object) *api.Result {
	runner := api.ObjectRef{APIVersion: "batch/v1", Kind: ownerOf(head).Kind, Namespace: in.Namespace, Name: in.name}
	command := func(words ...string) string {
		return "kubectl scale-sentry " + shellescape.QuoteCommand(append(words, "-n", in.Namespace))
	}
	result := api.NewResult()
	result.Validation = new(in.Ref())
	result.Detached = &api.Detached{Runner: runner, Report: command("report", runner.TypeName()), Stop: command("schedule", "remove", runner.TypeName())}
	var next time.Time
	switch {
	case in.timetable == nil:
		result.Reason = fmt.Sprintf("Job %s runs the validation in the cluster.", in.name)
		return result
	case in.suspended:
		result.Reason = fmt.Sprintf("CronJob %s is suspended. Start it with: %s", in.name, command("schedule", "resume", in.Name))
	default:
		next = in.timetable.Next(in.cluster.Clock.Now())
		result.Reason = fmt.Sprintf("CronJob %s runs the validation on the schedule %s, next at %s.", in.name, in.timetable, next.Format(time.RFC3339))
	}
	publishNext(ctx, in.env.Console, in.Manifest, next)
	return result
}
