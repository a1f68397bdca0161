package compare

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// calibrationSpread is how far apart two calibrations of one workload may come out.
const calibrationSpread = 1.25

// differences names what was asked of the two runs in different ways. Their targets may differ.
func differences(a, b *api.Result) (found []string) {
	differ := func(what, x, y string) {
		if x != y {
			found = append(found, fmt.Sprintf("The %s differs: %s in A, %s in B.", what, cmp.Or(x, "none"), cmp.Or(y, "none")))
		}
	}
	differ("command", a.Run.Command, b.Run.Command)

	planA, planB := cmp.Or(a.Plan, &api.Plan{}), cmp.Or(b.Plan, &api.Plan{})
	if differ("plan", planA.Identifier, planB.Identifier); planA.Identifier == planB.Identifier {
		differ("plan's hash", planA.Hash, planB.Hash)
		differ("list of personas", strings.Join(planA.Personas, ", "), strings.Join(planB.Personas, ", "))
		differ("plan's adaptation", strings.Join(planA.Adaptations, "; "), strings.Join(planB.Adaptations, "; "))
		differ("capacity that the plan was scaled to", rate(planA.CapacityRPS), rate(planB.CapacityRPS))
	}
	if a.Chaos != nil && b.Chaos != nil {
		differ("fault", describeFault(a.Chaos), describeFault(b.Chaos))
	}

	loadA, loadB := a.Run.Load, b.Run.Load
	if loadA == nil || loadB == nil {
		// A run that failed before it sent anything is judged by that failure.
		if a.Verdict != api.Fail && b.Verdict != api.Fail {
			differ("load", describeLoad(loadA), describeLoad(loadB))
		}
		return found
	}
	if calibrated(loadA) && calibrated(loadB) && max(loadA.RPS, loadB.RPS) <= calibrationSpread*min(loadA.RPS, loadB.RPS) {
		alike := *loadB
		alike.RPS, loadB = loadA.RPS, &alike
	}
	differ("load", describeLoad(loadA), describeLoad(loadB))
	differ("protocol", a.Run.Protocol, b.Run.Protocol)
	differ("claim", describeClaim(a), describeClaim(b))
	return found
}

func calibrated(load *api.Load) bool {
	return load.RateSource == api.RateCalibrated || load.RateSource == api.RateReused
}

func rate(rps float64) string {
	if rps == 0 {
		return ""
	}
	return fmt.Sprintf("%g/s", rps)
}

func describeLoad(load *api.Load) string {
	if load == nil {
		return ""
	}
	if load.Pattern == "Plan" {
		return "a plan " + load.Course
	}
	text := fmt.Sprintf("%s %s %s", load.Pattern, cmp.Or(rate(load.RPS), "closed loop"), load.Course)
	if load.WarmupSeconds > 0 {
		text += fmt.Sprintf(" after a warm-up of %g s", load.WarmupSeconds)
	}
	return text
}

func describeClaim(result *api.Result) string {
	text := "traffic alone"
	if result.ScaleUp != nil {
		text = "a scale-up"
	}
	if result.Disruption != nil && result.Disruption.Pod != "" {
		text += " with a pod deleted"
	}
	return text
}

func describeFault(chaos *api.Chaos) string {
	if chaos.Fault == api.PodKill {
		return fmt.Sprintf("%s removed by %s", api.Plural(len(chaos.Removed), "pod"), chaos.Method)
	}
	return fmt.Sprintf("%s for %g s", chaos.Fault, chaos.TTLSeconds)
}
