package run

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// victims is what a fault is aimed at.
type victims struct {
	// subject is one workload, or the selection of a manifest.
	subject *target.Workload
	pods    []corev1.Pod
	// makers are the controllers of those pods, and workloads those of them on which a result can be stored.
	makers    []api.ObjectRef
	workloads []*target.Workload
}

func (v victims) ready() (count int32) {
	for i := range v.pods {
		if target.Ready(&v.pods[i]) {
			count++
		}
	}
	return count
}

func (c *chaosRun) findVictims(ctx context.Context) (err error) {
	if c.Experiment != nil && c.Fault == api.PodKill {
		return c.findSelection(ctx)
	}
	if c.subject, err = target.Get(ctx, c.cluster, c.Target); err != nil {
		return err
	}
	c.makers, c.workloads = []api.ObjectRef{c.Target.ObjectRef}, []*target.Workload{c.subject}
	c.pods, err = c.subject.Pods(ctx)
	return err
}

// findSelection makes the run's target the controller of the selected pods, if they have just one.
func (c *chaosRun) findSelection(ctx context.Context) (err error) {
	c.subject = target.Selection(c.cluster, c.Target.ObjectRef, c.Experiment.Selector)
	if c.pods, err = c.subject.Pods(ctx); err != nil {
		return err
	}
	if len(c.pods) == 0 {
		return fmt.Errorf("no pod in namespace %s of context %s matches %s", c.Target.Namespace, c.cluster.Context, c.Experiment.Selector)
	}
	seen := map[types.UID]bool{}
	for i := range c.pods {
		controller := metav1.GetControllerOf(&c.pods[i])
		if controller == nil || seen[controller.UID] {
			continue
		}
		seen[controller.UID] = true
		id, err := target.IDOf(c.cluster, c.Target.Namespace, *c.subject.MakerOf(ctx, &c.pods[i]))
		if err != nil || slices.Contains(c.makers, id.ObjectRef) {
			continue
		}
		c.makers = append(c.makers, id.ObjectRef)
		if workload, err := target.Get(ctx, c.cluster, id); err == nil { // A DaemonSet, for one, has no scale.
			c.workloads = append(c.workloads, workload)
		}
	}
	if len(c.makers) == 1 {
		c.Target.ObjectRef = c.makers[0]
	}
	return nil
}

// mayKill leaves out the pods that nothing would make again, and those of a controller that came after the checks.
func (v victims) mayKill(pod *corev1.Pod) bool {
	controller := metav1.GetControllerOfNoCopy(pod)
	return controller != nil && slices.ContainsFunc(v.pods, func(checked corev1.Pod) bool {
		theirs := metav1.GetControllerOfNoCopy(&checked)
		return theirs != nil && theirs.UID == controller.UID
	})
}

func (c *chaosRun) killPods(ctx context.Context) error {
	c.Kill.Eligible = c.mayKill
	c.forewarn(ctx, "About to remove %d of %d Ready pods (%s).", c.Kill.Count, c.ready(), c.Kill.Method)
	c.Add(&record.Injecting{})
	removed, err := c.Kill.Do(ctx, c.cluster, c.subject, c.journal)
	if c.injected = removed > 0; c.injected {
		message := fmt.Sprintf("Removed %d of %d Ready pods (%s).", removed, c.ready(), c.Kill.Method)
		c.tell(ctx, "ChaosInjected", message)
		c.console.Say("%s", message)
	}
	return err
}
