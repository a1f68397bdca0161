package analyze

import (
	"slices"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// recoverySettling is how long the pods must stay Ready. A count that is back within moments
// finds its pods still Ready and their deletion under way.
const recoverySettling = 2 * time.Second

// fault follows a chaos run.
type fault struct {
	plan     *record.ChaosPlan
	injected moment
	// accepted means that the API server took the patch or a removal.
	accepted bool
	original int32

	// zeroed and back are when the watch showed the count at zero and above it again, as backAs.
	zeroed, back moment
	backAs       record.Workload
	deleted      bool
	undone       *record.Undone
	undoneAt     time.Duration

	removals []*record.Removal
	skipped  *record.RemovalSkipped
	// left holds when each pod was first seen to be going, by UID.
	left map[string]time.Duration

	lowest   int32
	podsGone moment
	// whole holds the spans since the fault in which enough pods were Ready.
	whole []wholeSpan

	owner    *record.OwnerStatus
	reported moment
	report   string

	steadyAfter *record.SteadyState
	clients     clients
}

type wholeSpan struct {
	from  time.Duration
	until moment
}

func (a *Analysis) isChaos() bool { return strings.HasPrefix(a.run.Command, "chaos") }

// addChaos comes after the rest of the analysis has taken the event.
func (a *Analysis) addChaos(event record.Event) {
	f := &a.fault
	if plan, ok := event.(*record.ChaosPlan); ok {
		f.plan, f.original, f.left = plan, plan.Replicas, map[string]time.Duration{}
	}
	if f.plan == nil {
		return
	}
	switch event := event.(type) {
	case *record.Injecting:
		f.injected.reach(a.now)
		a.pods.begin()
		if f.lowest = a.pods.counts[ready]; f.plan.Fault == api.PodKill {
			f.original = f.lowest
		}
	case *record.ScaledToZero:
		f.accepted, f.original = true, event.Original
	case *record.Removal:
		f.accepted, f.removals = true, append(f.removals, event)
	case *record.RemovalSkipped:
		f.skipped = event
	case *record.Undone:
		f.undone, f.undoneAt = event, a.now
	case *record.Workload:
		f.addWorkload(a.now, event)
	case *record.Pod:
		if _, seen := f.left[event.UID]; event.Leaving && !seen && f.injected.reached {
			f.left[event.UID] = a.now
		}
	case *record.OwnerStatus:
		f.addOwnerStatus(a.now, event)
	case *record.SteadyState:
		if f.injected.reached {
			f.steadyAfter = event
		}
	case *record.GeneratorLine:
		a.addClients(event)
	}
	if f.injected.reached {
		f.count(a.now, a.pods.counts[ready], a.wantedReady())
	}
}

func (f *fault) addWorkload(now time.Duration, event *record.Workload) {
	switch {
	case !f.injected.reached:
	case event.Deleted:
		f.deleted = true
	case event.Replicas == 0:
		f.zeroed.reach(now)
	case f.zeroed.reached && !f.back.reached:
		f.back.reach(now)
		f.backAs = *event
	}
}

// addOwnerStatus takes the first change of health after the fault for a report of it.
func (f *fault) addOwnerStatus(now time.Duration, event *record.OwnerStatus) {
	if !f.injected.reached || f.owner == nil {
		f.owner = event
		return
	}
	without := func(signals, others []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(signals), func(signal string) bool { return slices.Contains(others, signal) }), ", ")
	}
	said := without(event.Signals, f.owner.Signals)
	if gone := without(f.owner.Signals, event.Signals); said == "" && gone != "" {
		said = "no longer " + gone
	}
	if said != "" && !f.reported.reached {
		f.reported.reach(now)
		f.report = said
	}
}

// wantedReady is the original number of pods, or fewer if someone has since asked for fewer.
func (a *Analysis) wantedReady() int32 {
	if replicas := a.scaling.replicas(); replicas > 0 {
		return min(replicas, a.fault.original)
	}
	return a.fault.original
}

func (f *fault) count(now time.Duration, ready, wanted int32) {
	if f.lowest = min(f.lowest, ready); ready == 0 {
		f.podsGone.reach(now)
	}
	last := len(f.whole) - 1
	switch open := last >= 0 && !f.whole[last].until.reached; {
	case ready >= wanted && !open:
		f.whole = append(f.whole, wholeSpan{from: now})
	case ready < wanted && open:
		f.whole[last].until.reach(now)
	}
}

// recovery is the way back from a fault.
type recovery struct {
	from time.Duration
	// ready is when the pods were Ready to stay.
	ready moment
	// pending means that they are Ready, and have not been for long.
	pending bool
}

func (a *Analysis) recovery() recovery {
	f := &a.fault
	r := recovery{from: f.back.or(f.undoneAt)}
	notBefore := r.from
	if len(f.removals) > 0 {
		r.from = f.removals[0].Sent
	}
	for _, removal := range f.removals {
		left, seen := f.left[removal.UID]
		if !seen {
			return r
		}
		notBefore = max(notBefore, left)
	}
	for _, span := range f.whole {
		if since := max(span.from, notBefore); span.until.or(a.now)-since >= recoverySettling {
			r.ready.reach(since)
		} else if !span.until.reached {
			r.pending = true
		}
	}
	return r
}

// exits returns when the last of the pods that the fault took had exited, and how many of them still ran at a time.
func (a *Analysis) exits(at time.Duration) (last moment, running int) {
	f, all := &a.fault, true
	for uid, left := range f.left {
		taken := slices.ContainsFunc(f.removals, func(removal *record.Removal) bool { return removal.UID == uid })
		if f.plan.Fault == api.ScaleZero {
			taken = left <= f.back.or(a.now)
		}
		if exit := a.pods.exits[uid]; taken {
			last, all = moment{max(last.at, exit.at), true}, all && exit.reached
			if !exit.reached || exit.at > at {
				running++
			}
		}
	}
	last.reached = last.reached && all
	return last, running
}

// FaultOver reports whether someone has brought the count back, or deleted the workload.
func (a *Analysis) FaultOver() bool { return a.fault.back.reached || a.fault.deleted }

// RecoveryOver reports whether watching longer could change nothing.
func (a *Analysis) RecoveryOver() bool {
	f, r := &a.fault, a.recovery()
	switch late := a.now-r.from > f.plan.RecoveryTimeout; {
	case f.deleted:
		return true
	case a.blind():
		return false
	case r.ready.reached:
		return late || !a.awaitsClients(r)
	default:
		return late && !r.pending
	}
}

// Recovered reports whether the pods are back.
func (a *Analysis) Recovered() bool { return a.recovery().ready.reached }
