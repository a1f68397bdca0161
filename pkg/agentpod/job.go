package agentpod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/condition"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// ErrNotStarted marks every reason why the cluster did not run one of our pods.
var ErrNotStarted = errors.New("our pod cannot run")

const (
	// StartLimit leaves a node autoscaler time to add a node.
	StartLimit = agent.IdleLimit
	// podlessLimit is how long a Job may have no pod when its Events cannot be read to learn why.
	podlessLimit = 15 * time.Second
)

// Pods follows the pods of one of our Jobs.
type Pods struct {
	job  *batchv1.Job
	lock sync.Mutex
	// latest holds each pod as it was last seen, in order of arrival.
	latest  []*corev1.Pod
	deleted map[string]bool
	// refusal is why the Job could not create a pod.
	refusal string
}

// WatchPods follows the Job's pods until ctx ends.
func WatchPods(ctx context.Context, cluster *kube.Cluster, job *batchv1.Job) (*Pods, error) {
	p := &Pods{job: job, deleted: map[string]bool{}}
	core := cluster.Streams.Typed.CoreV1()
	// Without the right to read Events, podlessLimit has to do.
	_ = kube.Start(ctx, core.Events(job.Namespace), kube.Watch[*corev1.Event]{
		Selector: metav1.ListOptions{FieldSelector: "reason=FailedCreate,involvedObject.uid=" + string(job.UID)},
		Changed: func(event *corev1.Event, _ bool) {
			p.lock.Lock()
			defer p.lock.Unlock()
			p.refusal = event.Message
		},
	})
	return p, kube.Start(ctx, core.Pods(job.Namespace), kube.Watch[*corev1.Pod]{
		Selector: metav1.ListOptions{LabelSelector: batchv1.ControllerUidLabel + "=" + string(job.UID)}, Changed: p.update,
	})
}

func (p *Pods) update(pod *corev1.Pod, deleted bool) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.deleted[pod.Name] = deleted
	if i := slices.IndexFunc(p.latest, func(each *corev1.Pod) bool { return each.Name == pod.Name }); i >= 0 {
		p.latest[i] = pod
	} else {
		p.latest = append(p.latest, pod)
	}
}

// AwaitReady returns the pods once count of them are Ready, sidecars included. It fails as soon as
// that cannot happen, and tells waiting of what may yet pass.
func (p *Pods) AwaitReady(ctx context.Context, count int, waiting func(reason string)) ([]*corev1.Pod, error) {
	var told string
	for began := time.Now(); ; {
		ready, reason, err := p.readiness(time.Since(began))
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w: %w", ErrNotStarted, err)
		case len(ready) >= count:
			return ready, nil
		case time.Since(began) > StartLimit:
			return nil, fmt.Errorf("%w: Job %s had %d of %d pods Ready after %s. %s", ErrNotStarted, p.job.Name, len(ready), count, StartLimit, reason)
		case reason != "" && reason != told:
			told = reason
			waiting(reason)
		}
		if !kube.Pause(ctx, 20*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

func (p *Pods) readiness(waited time.Duration) (ready []*corev1.Pod, delay string, err error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	switch {
	// A new namespace gets its default service account, and a new quota its status, within moments.
	case p.refusal != "" && !strings.Contains(p.refusal, "not found") && !strings.Contains(p.refusal, "status unknown"):
		return nil, "", errors.New(p.refusal)
	case len(p.latest) == 0 && waited > podlessLimit:
		return nil, "", fmt.Errorf("no pod came of Job %s in %s: a quota, an admission policy or a queue holds it back. %s", p.job.Name, podlessLimit, p.refusal)
	}
	for _, pod := range p.latest {
		switch reason, message := target.Waiting(pod); {
		case p.fate(pod) != "":
			return nil, "", fmt.Errorf("pod %s %s", pod.Name, p.fate(pod))
		case strings.Contains(reason, "Image"):
			return nil, "", fmt.Errorf("the image cannot be pulled (%s): %s", reason, message)
		case strings.HasSuffix(reason, "Error"):
			return nil, "", fmt.Errorf("pod %s is in %s: %s", pod.Name, reason, message)
		case target.Ready(pod):
			ready = append(ready, pod)
		case message != "":
			delay = message
		}
	}
	return ready, delay, nil
}

// Fate says how the agent in a pod ended, or "" while it has not. Its log is lost once the pod is deleted.
func (p *Pods) Fate(name string) (fate string, deleted bool) {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, pod := range p.latest {
		if pod.Name == name {
			return p.fate(pod), p.deleted[name]
		}
	}
	return "", false
}

func (p *Pods) fate(pod *corev1.Pod) string {
	var ended *corev1.ContainerStateTerminated
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == Container {
			// One that was restarted counts too, or whether a crash is seen would be left to chance.
			ended = cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		}
	}
	disrupted := condition.OfPod(pod, corev1.DisruptionTarget)
	switch {
	case ended == nil && !p.deleted[pod.Name] && pod.Status.Phase != corev1.PodFailed:
		return ""
	case disrupted.Status == corev1.ConditionTrue:
		return "was evicted: " + disrupted.Message
	case pod.DeletionTimestamp != nil || p.deleted[pod.Name]:
		return "was deleted"
	case ended == nil:
		return fmt.Sprintf("failed (%s): %s", pod.Status.Reason, pod.Status.Message)
	case ended.Reason == "OOMKilled":
		return "ran out of memory"
	case ended.Reason == "StartError":
		return "could not start: " + ended.Message
	default:
		return fmt.Sprintf("exited with code %d", ended.ExitCode)
	}
}
