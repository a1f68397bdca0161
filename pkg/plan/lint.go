package plan

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// The limits of a catalog.
const (
	maxPlans    = 1000
	maxPhases   = 200
	maxWaves    = 1000
	maxAgents   = 10_000_000
	maxCapacity = 100
)

// linter gathers the broken rules of one plan.
type linter struct {
	where    string
	problems []error
}

func (l *linter) require(holds bool, format string, args ...any) {
	if !holds {
		l.problems = append(l.problems, fmt.Errorf("%s: %s", l.where, fmt.Sprintf(format, args...)))
	}
}

func (c *Catalog) lint() []error {
	l := &linter{where: "version"}
	l.require(c.Version >= 1, "a catalog needs one, from 1 up")
	identifier := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	for i, plan := range c.Plans {
		l.where = plan.label(i)
		l.require(identifier.MatchString(plan.Identifier), "identifier must be up to 64 letters, digits and hyphens, such as BASELINE-SMOKE-5M")
		l.require(c.index(plan.Identifier) == i, "identifier is taken by an earlier plan")
		l.require(c.index("catalog") != i, "identifier is the name under which the whole catalog is served")
		l.require(plan.ReplacedBy == "" || plan.Deprecated, "replaced_by needs deprecated: true")
		l.chain(c, plan, "replaced_by", func(p Plan) string { return p.ReplacedBy })
		l.chain(c, plan, "prerequisite", func(p Plan) string { return p.Prerequisite })
		l.settings(plan.Load)
		l.phases(plan.Load)
	}
	return l.problems
}

// chain checks a field that names another plan.
func (l *linter) chain(c *Catalog, plan Plan, field string, next func(Plan) string) {
	l.require(next(plan) == "" || c.index(next(plan)) >= 0, "%s names %q, which is not in the catalog", field, next(plan))
	var seen []int
	for at := c.index(plan.Identifier); at >= 0 && next(c.Plans[at]) != ""; at = c.index(next(c.Plans[at])) {
		if slices.Contains(seen, at) || len(seen) > maxPhases {
			l.require(false, "%s leads in a circle, or through more than %d plans", field, maxPhases)
			return
		}
		seen = append(seen, at)
	}
}

func (l *linter) settings(plan Load) {
	strategies := []Strategy{RoundRobinAll, RoundRobinFirst5, RandomEach, WeightedTop10, WeightedCloned, PinnedFirst5, ReplayOnly}
	l.require(slices.Contains(strategies, plan.Strategy), "agent_target_strategy must be one of %s, not %q", strategies, plan.Strategy)
	states := []State{AnyState, DecryptOn, DecryptOff}
	l.require(slices.Contains(states, plan.DecryptState), "ngfw_state_required must be one of %s, not %q", states, plan.DecryptState)
	l.require(plan.SLOP99Seconds >= 0.000001 && plan.SLOP99Seconds <= load.MaxTimeout.Seconds(),
		"slo_target_p99_seconds must be above 0 and at most %g", load.MaxTimeout.Seconds())
	if cycle := plan.CycleSeconds; cycle == nil {
		l.require(false, "cycle_interval_seconds is missing")
	} else if *cycle == 0 {
		l.require(plan.Strategy == ReplayOnly, "cycle_interval_seconds: 0 means paced by the trace, which needs agent_target_strategy: %s", ReplayOnly)
	} else {
		l.require(*cycle >= 0.001 && *cycle <= load.MaxDuration.Seconds(), "cycle_interval_seconds must be 0, or between 0.001 and %g", load.MaxDuration.Seconds())
	}
	mix, kinds := plan.PersonaMix, plan.PersonaMix.Archetypes
	l.shares("persona_mix.synthetic_archetypes", kinds.Skin, kinds.Mock, kinds.HAR, kinds.RealApp)
	l.shares("persona_mix.synthetic_weight and cloned_weight", mix.SyntheticWeight, mix.ClonedWeight)
	l.shares("protocol_mix", plan.ProtocolMix.H1, plan.ProtocolMix.H2, plan.ProtocolMix.H3)
	l.require(plan.Strategy != WeightedCloned || mix.ClonedWeight == clonedShare, "persona_mix.cloned_weight must be %g under %s", clonedShare, WeightedCloned)
}

func (l *linter) shares(field string, shares ...float64) {
	const rounding = 0.001 + 1e-9 // Thirds may be written as 0.333.
	sum := 0.0
	for _, share := range shares {
		sum += share
	}
	l.require(slices.Min(shares) >= 0, "%s must not be negative", field)
	l.require(math.Abs(sum-1) <= rounding, "%s must sum to 1, not %.6g", field, sum)
}

func (l *linter) duration(field string, d Duration) bool {
	sane := time.Duration(d) >= load.MinStep && time.Duration(d) <= load.MaxDuration
	l.require(sane, "%s must be a time with its unit, such as 90s, 5m or 1h30m, and at most %s", field, Duration(load.MaxDuration))
	return sane
}

func (l *linter) phases(plan Load) {
	if len(plan.Phases) == 0 || len(plan.Phases) > maxPhases {
		l.require(false, "phases must number between 1 and %d, not %d", maxPhases, len(plan.Phases))
		return
	}
	where, sum, loaded, judged := l.where, Duration(0), false, false
	for i, phase := range plan.Phases {
		l.where = fmt.Sprintf("%s: phase %d (%.40s)", where, i+1, phase.Name)
		l.require(phase.Name != "" && len(phase.Name) <= 64, "name must be 1 to 64 characters")
		l.require(slices.IndexFunc(plan.Phases, func(p Phase) bool { return p.Name == phase.Name }) == i, "name is taken by an earlier phase")
		if l.duration("duration", phase.Duration) {
			sum += phase.Duration
		}
		l.pattern(phase, i == 0)
		for _, target := range []*Target{phase.Target, phase.TargetMin, phase.TargetMax} {
			if target != nil {
				l.target(*target)
				loaded = loaded || *target != Target{}
			}
		}
		judged = judged || !phase.Overload
	}
	l.where = where
	l.require(loaded, "no phase has any agents")
	l.require(judged, "every phase is marked overload, so none would be judged")
	if l.duration("duration_total", plan.DurationTotal) {
		l.require(sum <= plan.DurationTotal, "the phases take %s, which exceeds duration_total, %s", sum, plan.DurationTotal)
	}
}

func (l *linter) pattern(phase Phase, first bool) {
	curves := []load.Curve{load.Linear, load.Exponential, load.Decay, load.Stepped, load.Held, load.Sinusoidal}
	l.require(slices.Contains(curves, phase.Pattern), "pattern must be one of %s, not %q", curves, phase.Pattern)
	low, high := phase.TargetMin, phase.TargetMax
	if phase.Pattern != load.Sinusoidal {
		l.require(low == nil && high == nil && phase.Period == 0, "target_min, target_max and period are for the sinusoidal pattern")
		l.require(phase.Target != nil || phase.Pattern == load.Held && !first, "target is missing")
		return
	}
	l.require(phase.Target == nil && low != nil && high != nil, "a sinusoidal phase has target_min and target_max, and no target")
	l.require(low == nil || high == nil || low.Playwright <= high.Playwright && low.K6 <= high.K6 && low.Capacity <= high.Capacity, "target_min is above target_max")
	if phase.Period != 0 && l.duration("period", phase.Period) {
		l.require(phase.Period <= phase.Duration && phase.Duration/phase.Period <= maxWaves, "period must fit into the duration between 1 and %d times", maxWaves)
	}
}

func (l *linter) target(target Target) {
	l.require(min(target.Playwright, target.K6) >= 0 && max(target.Playwright, target.K6) <= maxAgents, "playwright and k6 must be between 0 and %d", maxAgents)
	l.require(target.Capacity >= 0 && target.Capacity <= maxCapacity, "capacity must be between 0 and %d", maxCapacity)
	l.require(target.Capacity == 0 || target.Playwright == 0 && target.K6 == 0, "a target has agents or capacity, not both")
}
