package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/fleet"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// mostGenerators leaves each one a connection and a request, where the user has set a ceiling on those.
func (v Validation) mostGenerators() int {
	return min(fleet.MaxGenerators, cmp.Or(v.Spec.Connections, fleet.MaxGenerators), cmp.Or(v.Spec.Concurrency, fleet.MaxGenerators))
}

func (v Validation) checkGenerators() error {
	if v.Generators < 0 || v.Generators > v.mostGenerators() {
		return fmt.Errorf("--generators must be between 1 and %d, and no more than --connections or --concurrency, not %d", fleet.MaxGenerators, v.Generators)
	}
	return nil
}

// shared notes on a shape how many generators are to send it. A rate still to be calibrated counts as its ceiling.
func (v Validation) shared(shape load.Shape) load.Shape {
	sized := shape
	if v.SLA > 0 && v.Shape.RPS == 0 && v.Shape.Flat() {
		sized.RPS = v.MaxRPS
	}
	if count := cmp.Or(v.Generators, min(fleet.SizeFor(fleet.Effort(v.Spec, sized)), v.mostGenerators())); count > 1 {
		shape.Share.Of = count
	}
	return shape
}

// tryEach has every generator reach the target before any sends load, where one command cannot do both:
// a plan depends on what is found, and one generator must not start while another's trial fails.
func (v *validation) tryEach(ctx context.Context) error {
	command := agent.Command{Trial: true}
	if v.compiled != nil {
		command = agent.Command{Probe: v.compiled.Protocols()}
	} else if v.fleet.Size() == 1 {
		return nil
	}
	if ask(v.journal, (*analyze.Analysis).Trial) == nil {
		command.Number = v.fleet.Next()
		if _, err := v.trial(ctx, command); err != nil {
			return err
		}
	}
	all := func(a *analyze.Analysis) bool { return a.Trials() >= v.fleet.Size() }
	v.awaitFor(ctx, 2*v.Spec.Timeout+outageLimit, func(a *analyze.Analysis) bool { return all(a) || a.Broken() != "" })
	switch {
	case !ask(v.journal, all):
		return cmp.Or(v.broken(), ctx.Err(), errors.New("a generator did not report its trial request"))
	case ask(v.journal, (*analyze.Analysis).Trial).Class != "":
		return errTrialFailed
	case v.compiled != nil:
		return v.fitPlan(v.journal)
	}
	return nil
}
