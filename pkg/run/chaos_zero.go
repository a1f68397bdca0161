package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// How long the plugin tries to restore through an outage of the API: with a restorer behind it, and without.
const (
	restoreLimit     = 2 * time.Minute
	loneRestoreLimit = 30 * time.Minute
)

func (c *chaosRun) client() chaos.Client { return chaos.Client{Cluster: c.cluster, Workload: c.Target} }

func (c *chaosRun) claim() restore.Claim {
	return restore.Claim{UID: string(c.subject.Object.GetUID()), Run: c.id, Replicas: c.subject.Replicas}
}

func (c *chaosRun) planRestorer(ctx context.Context) (err error) {
	if c.NoRestorer {
		return nil
	}
	order := chaos.RestorerOrder{Workload: c.Target, Claim: c.claim(), TTL: c.TTL, ServiceAccount: c.RestorerAccount, Pods: c.Pods}
	lacking := c.cluster.Lacking(ctx, c.Target.Namespace, order.Rights())
	if len(lacking) == 0 {
		c.restorer, err = chaos.PlanRestorer(ctx, c.cluster, order)
		return c.explainRestorer(err)
	}
	finding := c.cluster.AccessFinding(ctx, c.Target.Namespace, lacking)
	reason := "The restorer cannot be started; --no-restorer accepts the risk of going without."
	if slices.ContainsFunc(lacking, func(right kube.Right) bool { return strings.HasPrefix(right.Resource, "role") }) {
		reason = "The restorer cannot be given its rights: name an account that has them with --restorer-service-account, or accept the risk with --no-restorer."
		finding.Fix = chaos.AccountCommands(c.Target)
	}
	return refuse(api.Error, reason, finding)
}

func (c *chaosRun) explainRestorer(err error) error {
	if !errors.Is(err, agentpod.ErrNotStarted) && !errors.Is(err, restore.ErrNotArmed) {
		return c.explainBusy(err)
	}
	message, fix := agentpod.Advise(err)
	return refuse(api.Error, "The restorer cannot run, so the workload was not scaled; --no-restorer accepts the risk of going without.",
		c.finding(RestorerNotStarted, message, fix))
}

func (c *chaosRun) watchOwner(watching context.Context) {
	ref := chaos.Owner(c.subject.Object)
	if ref == nil {
		return
	}
	owner, err := target.IDOf(c.cluster, c.Target.Namespace, *ref)
	if err == nil {
		err = chaos.WatchOwner(watching, c.cluster, owner, c.journal)
	}
	if err != nil {
		c.notChecked(fmt.Errorf("whether the owner's status shows the outage: %w", err))
	}
}

// scaleToZero returns once the fault is undone, however it ends.
func (c *chaosRun) scaleToZero(ctx, watching context.Context) error {
	c.watchOwner(watching)
	if err := c.startLoad(ctx, watching); err != nil {
		return err
	}
	var expires time.Time
	c.touched = true
	defer func() { c.undo(context.WithoutCancel(ctx), expires) }()
	err := c.arm(ctx, watching)
	if err == nil {
		expires, err = c.inject(ctx)
	}
	if err != nil {
		return c.explainRestorer(err)
	}
	// The expiry comes sooner only if the patch was slow.
	c.awaitFor(ctx, min(c.TTL, expires.Sub(c.cluster.Clock.Now())), func(a *analyze.Analysis) bool {
		return a.FaultOver() || c.restorer != nil && c.restorer.Ended()
	})
	return nil
}

func (c *chaosRun) arm(ctx, watching context.Context) error {
	if c.restorer == nil {
		return restore.Arm(ctx, c.client(), c.claim())
	}
	c.console.Say("Starting the restorer.")
	if err := c.restorer.Start(ctx, watching, c.console.Say); err != nil {
		return err
	}
	c.console.Say("The restorer stands by.")
	return nil
}

// inject looks at the workload once more: the user may have taken long to agree, and the restorer to start.
func (c *chaosRun) inject(ctx context.Context) (expires time.Time, err error) {
	agreed := c.subject
	if err := c.findVictims(ctx); err != nil {
		c.subject = agreed
		return expires, err
	}
	if c.subject.Object.GetUID() != agreed.Object.GetUID() {
		c.subject, c.workloads = agreed, nil
		return expires, restore.ErrGone
	}
	// Read after the pods, so that another run that has just taken them is named as the cause.
	if err := cmp.Or(restore.Armed(ctx, c.client(), c.claim()), allAtOnce(c.checkHealth(), c.checkVolumes(), c.checkBlastRadius())); err != nil {
		return expires, err
	}
	c.forewarn(ctx, "About to scale from %d to zero, for up to %s.", c.subject.Replicas, c.TTL)
	// One that was killed outright could not disarm.
	if c.restorer != nil {
		if lost := c.restorer.Lost(ctx); lost != "" {
			return expires, fmt.Errorf("%w: its pod %s", agentpod.ErrNotStarted, lost)
		}
	}
	c.Add(&record.Injecting{})
	c.subject.Replicas, expires, err = restore.Inject(ctx, c.client(), c.claim(), c.TTL)
	switch {
	case errors.Is(err, restore.ErrNotArmed):
		return time.Time{}, err
	case err != nil:
		c.subject.Replicas = cmp.Or(c.subject.Replicas, agreed.Replicas)
		return expires, fmt.Errorf("scale %s to zero: %w", c.Target.TypeName(), err)
	}
	c.injected = true
	c.Add(&record.ScaledToZero{Original: c.subject.Replicas})
	message := fmt.Sprintf("Scaled from %d to zero, until %s at the latest.", c.subject.Replicas, expires.Format(time.RFC3339))
	c.tell(ctx, "ChaosInjected", message)
	c.console.Say("%s Ctrl-C restores at once.", message)
	return expires, nil
}

// undo restores the count, or only disarms. expires is zero if no patch to zero was ever sent.
func (c *chaosRun) undo(ctx context.Context, expires time.Time) {
	limit, behind := loneRestoreLimit, "There is no restorer."
	if c.restorer != nil {
		limit, behind = restoreLimit, fmt.Sprintf("The restorer, Job %s, does it at %s.", c.restorer.Name(), expires.Format(time.RFC3339))
	}
	if expires.IsZero() {
		limit = tidyLimit
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	commands := c.client().Commands(c.subject.Replicas)
	outcome, err := c.client().Undo(ctx, c.claim(), func(err error) {
		if expires.IsZero() {
			return
		}
		c.console.Say("Cannot restore yet, and trying for up to %s: %v", limit, err)
		c.console.Say("%s From any machine:", behind)
		for line := range strings.Lines(commands) {
			c.console.Say("  %s", strings.TrimSpace(line))
		}
	})
	undone := &record.Undone{Gone: outcome.Action == restore.Gone}
	switch {
	case expires.IsZero():
		return // An arm that is left over harms nothing, and the next run replaces it.
	case outcome.Action == restore.Restored:
		undone.By = api.ByPlugin
		c.tell(ctx, "ChaosRestored", fmt.Sprintf("Restored %s.", api.Plural(outcome.Replicas, "replica")))
		c.console.Say("Restored %s.", api.Plural(outcome.Replicas, "replica"))
	case err != nil && !ask(c.journal, (*analyze.Analysis).FaultOver):
		c.stranded, undone.Error, undone.Fix = true, fmt.Sprintf("%v. %s", err, behind), commands
	}
	if !c.stranded {
		c.attribute(ctx, undone, expires)
	}
	if err != nil && !c.stranded {
		c.console.Say("Note: the count is back, and the marker may be left: %v", err)
	}
	c.Add(undone)
}

// attribute works out which of ours restored the count, in case the watch shows that one of ours did.
func (c *chaosRun) attribute(ctx context.Context, undone *record.Undone, expires time.Time) {
	// Past the expiry, a restorer that is gone has only finished.
	expired := c.cluster.Clock.Now().After(expires)
	if c.restorer != nil && !expired {
		undone.RestorerLost = c.restorer.Lost(ctx)
	}
	switch {
	case undone.By != "" || undone.Gone:
	case c.restorer != nil && (expired || undone.RestorerLost != ""):
		undone.By = api.ByRestorer
	default:
		undone.By = api.ByRevert
	}
}
