// Package schedule repeats validations with no controller: in the foreground, or by a CronJob.
package schedule

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

const (
	// poll is how often validations are read again, and the wall clock too, which a laptop's sleep moves on.
	poll = time.Second
	// writeLimit bounds a write that the schedule can do without.
	writeLimit = 10 * time.Second
)

// Source reads validations as they are now.
type Source func(context.Context) ([]run.Manifest, error)

// Keeper keeps time in the foreground. It runs one validation at a time.
type Keeper struct {
	Cluster *kube.Cluster
	Console run.Console
	Read    Source
	// Env is the environment of a run that starts now.
	Env func(run.Manifest) run.Env
	// Ended takes each result, and returns false to stop.
	Ended func(*api.Result) bool

	kept map[string]*kept
	// unread is the last failure to read, so that it is told once.
	unread string
}

// kept is a validation, its slot, and what the user last heard of it.
type kept struct {
	run.Manifest
	*slot
	told string
}

// Keep returns once Ended says so, ctx ends, or the stored object is deleted.
func (k *Keeper) Keep(ctx context.Context) error {
	k.kept = map[string]*kept{}
	defer func() {
		for _, each := range k.kept {
			if !each.next(each.Manifest).IsZero() { // Nobody keeps that time any more.
				publishNext(context.WithoutCancel(ctx), k.Console, each.Manifest, time.Time{})
			}
		}
	}()
	for {
		all, err := k.look(ctx)
		if err != nil {
			return err
		}
		result := k.runLongestWaiting(ctx, all)
		switch {
		case result != nil && !k.Ended(result):
			return nil
		case ctx.Err() != nil, result == nil && !kube.Pause(ctx, poll):
			return ctx.Err()
		}
	}
}

// look returns none while the validations cannot be read: one of them may have been suspended.
func (k *Keeper) look(ctx context.Context) (all []*kept, err error) {
	manifests, err := k.Read(ctx)
	switch {
	case apierrors.IsNotFound(err), ctx.Err() != nil:
		return nil, err
	case err != nil:
		if err.Error() != k.unread {
			k.Console.Say("Nothing starts until this passes: %v", err)
		}
		k.unread = err.Error()
		return nil, nil
	}
	k.unread = ""
	for _, m := range manifests {
		name := m.Ref().String()
		if k.kept[name] == nil {
			k.kept[name] = &kept{slot: newSlot(m)}
		}
		each := k.kept[name]
		each.Manifest = m
		each.see(m)
		all = append(all, each)
	}
	return all, nil
}

// runLongestWaiting starts at most one run, so that each starts from a fresh look and none is starved.
func (k *Keeper) runLongestWaiting(ctx context.Context, all []*kept) *api.Result {
	var chosen *kept
	var cause run.Cause
	now := time.Now().Round(0)
	for _, each := range all {
		switch why, due := each.due(each.Manifest, now); {
		case each.changing:
		case !due:
			k.tellNext(ctx, each)
		case len(each.Problems) == 0 && each.Busy(ctx, k.Cluster):
			k.tell(each, "another run has the workload, so this one waits")
		case chosen == nil || each.lastStart.Before(chosen.lastStart):
			chosen, cause = each, why
		}
	}
	if chosen == nil {
		return nil
	}
	if len(chosen.Problems) == 0 {
		k.tell(chosen, fmt.Sprintf("a run starts (%s)", cause))
	}
	result := chosen.Run(ctx, k.Env(chosen.Manifest), k.Cluster, cause)
	if result.Has(run.RunInProgress) {
		return nil
	}
	chosen.ran(now)
	chosen.told = ""
	return result
}

func (k *Keeper) tellNext(ctx context.Context, each *kept) {
	next, state := each.next(each.Manifest), "it has no schedule, so the next run follows an edit"
	switch {
	case len(each.Problems) > 0:
		state = "nothing starts until it is corrected"
	case each.suspended:
		state = "it is suspended, so nothing starts"
	case !next.IsZero():
		state = "the next run is at " + next.Format(time.RFC3339)
	}
	if state != each.told {
		publishNext(ctx, k.Console, each.Manifest, next)
	}
	k.tell(each, state)
}

func (k *Keeper) tell(each *kept, state string) {
	if state != each.told {
		k.Console.Say("%s: %s.", each.Ref(), state)
	}
	each.told = state
}

// publishNext sets nextRunTime of a stored validation; zero takes it away.
func publishNext(ctx context.Context, console run.Console, m run.Manifest, next time.Time) {
	if m.Stored == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, writeLimit)
	defer cancel()
	err := m.Stored.UpdateStatus(ctx, func(status *scalevalidation.Status) { status.NextRunTime = metav1.NewTime(next) })
	if err != nil && !apierrors.IsNotFound(err) {
		console.Say("Note: nextRunTime of %s is not up to date: %v", m.Ref(), err)
	}
}
