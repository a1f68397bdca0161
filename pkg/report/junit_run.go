package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// check is a claim that a run tests. Its name is the same in every run, so that a CI server can follow it.
type check struct {
	name string
	// made says whether the result has what it is judged on.
	made bool
	// facts name what it rests on, and codes the findings that bear on it.
	facts []string
	codes []api.Code
}

func checksOf(result *api.Result) []check {
	return []check{
		{"scale-up", result.ScaleUp != nil, []string{"Scale-up"}, []api.Code{
			analyze.HPAScaleLatency, analyze.LoadTooLight, analyze.LoadTooShort, analyze.TargetChanged, analyze.OtherWriter, analyze.NewPodsIdle,
		}},
		// Requests are meant to fail during chaos.
		{"traffic", result.Traffic != nil && result.Chaos == nil, []string{"Requests", "Latency"}, []api.Code{analyze.TrafficFailed}},
		{"latency", result.Traffic != nil && result.Run != nil && (result.Run.MaxP99Ms > 0 || result.Plan != nil), []string{"Latency"}, []api.Code{analyze.LatencyExceeded}},
		{"generator", result.Traffic != nil, []string{"Lateness"}, []api.Code{analyze.GeneratorLimited}},
		{"pod deletion", result.Disruption != nil, []string{"Deletion"}, []api.Code{analyze.UngracefulDrain, analyze.DrainNotShown, analyze.DisruptionSkipped}},
		{"recovery", result.Chaos != nil && result.Chaos.LowestReady != nil, []string{"Fault", "Restored", "Recovery"}, nil},
	}
}

// runCases are one for each check and one for each other finding. A check that the run left open is
// skipped, never passed.
func runCases(d digest) (cases []junitCase) {
	for _, part := range d.Parts {
		part.FailOnWarn = d.FailOnWarn
		verdict := verdictCase(part.Result)
		verdict.Class = cmp.Or(part.Subject, toolName)
		cases = slices.Concat(cases, []junitCase{verdict}, runCases(part))
	}
	if d.Audit != nil || len(d.Parts) > 0 {
		return cases
	}
	others := slices.Clone(d.Findings)
	for _, each := range checksOf(d.Result) {
		if each.made {
			cases = append(cases, each.judge(d))
			others = slices.DeleteFunc(others, each.covers)
		}
	}
	// A run can fail before it makes any check, as with no autoscaler.
	unexplained := d.Verdict == api.Fail && !slices.ContainsFunc(cases, func(c junitCase) bool { return c.Failure != nil })
	for _, finding := range others {
		cases = append(cases, findingCase(finding, unexplained && finding.Severity == api.Critical))
	}
	return cases
}

func (c check) covers(finding api.Finding) bool { return slices.Contains(c.codes, finding.Code) }

func (c check) judge(d digest) junitCase {
	judged := junitCase{Class: cmp.Or(d.Subject, toolName), Name: c.name}
	var said []string
	for _, each := range d.Facts {
		if slices.Contains(c.facts, each.Name) {
			said = append(said, each.Name+": "+each.Text)
		}
	}
	code := d.ExitCode()
	for _, finding := range d.Findings {
		if !c.covers(finding) {
			continue
		}
		said = append(said, string(finding.Code)+": "+withFix(finding))
		problem := &junitProblem{Message: finding.Message, Type: string(finding.Code), Text: withFix(finding)}
		switch {
		case code == api.ExitFail && (finding.Severity == api.Critical || finding.Severity == api.Warning && d.Verdict == api.Warn):
			judged.Failure = problem
		case code != api.ExitOK && finding.Severity != api.Info:
			judged.Skipped = problem
		}
	}
	judged.Output = strings.Join(said, "\n")
	switch reason := (&junitProblem{Message: d.Reason}); {
	case judged.Failure != nil:
		judged.Skipped = nil
	case c.name == "recovery" && code == api.ExitFail:
		judged.Failure = reason
	case c.name == "scale-up" && d.Verdict == api.Warn && d.FailOnWarn && len(said) == 1 && analyze.NearSLA(d.ScaleUp):
		judged.Failure = reason
	case judged.Skipped == nil && (d.Caveat != "" || code > api.ExitFail || c.name == "scale-up" && d.ScaleUp.Seconds == nil):
		judged.Skipped = reason
	}
	return judged
}

func comparisonCases(comparison *api.Comparison) (cases []junitCase) {
	if comparison == nil {
		return nil
	}
	for _, measure := range comparison.Measures {
		if measure.Limit == nil {
			continue
		}
		c, text := junitCase{Class: toolName, Name: measure.Name}, describeMeasure(measure)
		if c.Output = text; measure.Regressed {
			c.Failure = &junitProblem{Message: text, Type: "Regression"}
		}
		cases = append(cases, c)
	}
	return cases
}
