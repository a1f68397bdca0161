package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/observe"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// The defaults of a chaos run.
const (
	DefaultTTL             = 5 * time.Minute
	DefaultRecoveryTimeout = 2 * time.Minute
)

// blindLimit is how long past the recovery timeout a run waits for a cluster that is out of reach.
const blindLimit = 30 * time.Second

// Chaos is one fault. Flags and manifests both become one of these.
type Chaos struct {
	Fault api.Fault
	// Target is empty for a kill that Experiment's selector aims.
	Target          target.ID
	Experiment      *chaos.Experiment
	RecoveryTimeout time.Duration
	Allow           Allowances

	// Kill is for a pod-kill, and the rest for a scale to zero.
	Kill            chaos.Kill
	TTL             time.Duration
	ExpectReconcile bool
	// NoRestorer accepts that the workload stays at zero if the plugin dies.
	NoRestorer      bool
	RestorerAccount string
	Pods            agentpod.Options
	// Traffic is nil when no load is sent.
	Traffic     *Traffic
	Destination Destination
}

// Allowances override the refusals.
type Allowances struct {
	Unhealthy, SystemNamespace, APIBackend, VolumeLoss bool
}

// chaosRun is a Chaos under way.
type chaosRun struct {
	Chaos
	*journal
	cluster *kube.Cluster
	victims
	managers []api.Manager
	// notes are what the checks could not look at.
	notes []string

	restorer *chaos.Restorer
	load     *validation
	// injected is set once the fault has taken, and stranded if the plugin could then not undo it.
	injected, stranded bool
	// touched is set once the workload may have been armed.
	touched bool
	events  sync.WaitGroup
}

// RunChaos injects a fault, undoes it and judges what happened. It returns an error only if the run did not begin.
func RunChaos(ctx context.Context, env Env, cluster *kube.Cluster, spec Chaos) (*api.Result, error) {
	c := &chaosRun{Chaos: spec, cluster: cluster}
	if c.Fault == api.ScaleZero {
		if err := errors.Join(chaos.CheckScalable(c.Target), c.checkLoad()); err != nil {
			return nil, err
		}
	}
	onPaper := spec.Experiment != nil && spec.Experiment.DryRun
	var findErr error
	if !onPaper {
		findErr = c.findVictims(ctx)
	}
	var err error
	if c.journal, err = openJournal(env, record.Run{Command: "chaos " + string(c.Fault), Context: cluster.Context, Target: &c.Target.ObjectRef}); err != nil {
		return nil, err
	}
	switch {
	case onPaper:
		c.addPlan(true)
		return c.close(ctx, refuse(api.Inconclusive, "The manifest is valid. Its blastRadius.dryRun is true, so nothing was checked or injected.")), nil
	case apierrors.IsForbidden(findErr):
		return c.close(ctx, cmp.Or(c.checkAccess(ctx), findErr)), nil
	case findErr != nil:
		return c.close(ctx, findErr), nil
	}

	// Watches outlive an interruption: they have the undoing still to record.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	result := c.close(ctx, c.run(ctx, watching, env.DryRun))
	stopWatching()
	c.tidy(context.WithoutCancel(ctx), result)
	return result, nil
}

func (c *chaosRun) run(ctx, watching context.Context, dryRun bool) error {
	err := c.preflight(ctx)
	c.addPlan(dryRun)
	if err != nil {
		return err
	}
	c.announce()
	if err := c.checkSteadyState(ctx); err != nil {
		return err
	}
	if dryRun {
		return refuse(api.Pass, "Nothing stands in the way of the fault. This was a dry run, so nothing was changed.")
	}
	if err := c.console.Confirm(ctx, "Inject this fault?"); err != nil {
		return err
	}
	if err := c.watch(ctx, watching); err != nil {
		return err
	}
	if c.Fault == api.PodKill {
		err = c.killPods(ctx)
	} else {
		defer c.stopLoad(ctx)
		err = c.scaleToZero(ctx, watching)
	}
	if err != nil || !c.injected || c.stranded {
		return err
	}
	c.awaitFor(ctx, c.RecoveryTimeout+blindLimit, (*analyze.Analysis).RecoveryOver)
	c.awaitSteadyState(ctx)
	return nil
}

func (c *chaosRun) addPlan(dryRun bool) {
	plan := &record.ChaosPlan{Fault: c.Fault, DryRun: dryRun, Replicas: c.ready(), Managers: c.managers, RecoveryTimeout: c.RecoveryTimeout}
	if c.Fault == api.ScaleZero {
		plan.TTL, plan.ExpectReconcile = c.TTL, c.ExpectReconcile
		if c.subject != nil {
			plan.Replicas = c.subject.Replicas
		}
	}
	if c.Experiment != nil {
		plan.Experiment = c.Experiment.Name
	}
	c.Add(plan)
}

func (c *chaosRun) announce() {
	say := c.console.Say
	say("Context    %s", c.cluster.Context)
	say("Namespace  %s", c.Target.Namespace)
	say("Workload   %s, with %s Ready", c.Target.TypeName(), api.Plural(c.ready(), "pod"))
	managers := make([]string, len(c.managers))
	for i, manager := range c.managers {
		managers[i] = manager.String()
	}
	say("Managed by %s", cmp.Or(strings.Join(managers, ", "), "nothing that was found"))
	switch {
	case c.Fault == api.PodKill:
		say("Fault      %s %d of them, which leaves %d Ready", c.Kill.Method, c.Kill.Count, int(c.ready())-c.Kill.Count)
	case c.restorer == nil:
		say("Fault      from %s to none, for up to %s", api.Plural(c.subject.Replicas, "pod"), c.TTL)
		say("Restorer   none: if this process dies, the workload stays at zero until `chaos revert`")
	default:
		say("Fault      from %s to none, for up to %s", api.Plural(c.subject.Replicas, "pod"), c.TTL)
		say("Restorer   Job %s brings them back if this process cannot", c.restorer.Name())
	}
	if c.load != nil {
		say("Load       %g requests/s to %s", c.Traffic.Shape.RPS, c.load.route.URL)
	}
	for _, note := range c.notes {
		say("Not checked: %s", note)
	}
}

func (c *chaosRun) watch(ctx, watching context.Context) error {
	observer := &observe.Observer{Cluster: c.cluster, Workload: c.subject, Sink: c.journal}
	err := observer.Pods(watching)
	if err == nil && c.subject.Object != nil {
		err = observer.Replicas(watching)
	}
	if err != nil {
		return fmt.Errorf("watch %s: %w", c.Target, err)
	}
	observer.Pulse(watching)
	return ctx.Err()
}

func (c *chaosRun) finding(code api.Code, message, fix string) api.Finding {
	return api.Finding{Code: code, Object: c.Target.String(), Message: message, Fix: fix}
}

func (c *chaosRun) notChecked(what error) {
	c.notes = append(c.notes, what.Error())
	c.Add(&record.Findings{Findings: []api.Finding{{Code: api.NotChecked, Severity: api.Info, Object: c.Target.String(), Message: "Not checked: " + what.Error() + "."}}})
}
