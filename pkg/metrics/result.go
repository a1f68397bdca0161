package metrics

import (
	"net/url"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Add counts the runs of a result. A run that ended no later than the last one of its target and
// command is taken to be counted already, so that reporting on a recording twice counts it once.
func (s *Set) Add(result *api.Result) {
	for _, run := range runsOf(result) {
		s.addRun(run)
	}
}

// runsOf leaves out what was no run: a dry run, one left to the cluster, a refusal that names no target.
func runsOf(result *api.Result) []*api.Result {
	return slices.DeleteFunc(append([]*api.Result{result}, result.Results...), func(each *api.Result) bool {
		return each.Run == nil || each.Verdict == "" || each.DryRun != nil || each.Chaos != nil && each.Chaos.DryRun
	})
}

// targetOf names the ScaleValidation if there is one, else the workload, else the URL's host.
func targetOf(result *api.Result) labels {
	var ref api.ObjectRef
	switch {
	case result.Validation != nil:
		ref = *result.Validation
	case result.Run.Target != nil:
		ref = *result.Run.Target
	default:
		if parsed, err := url.Parse(result.Run.URL); err == nil {
			ref.Name = parsed.Host
		}
	}
	return labels{}.with("namespace", ref.Namespace, "name", ref.Name)
}

func (s *Set) addRun(result *api.Result) {
	target := targetOf(result)
	last := target.with("command", result.Run.Command)
	ended := float64(result.Run.StartedAt.UnixMilli())/1000 + result.Run.Seconds
	const endedName, endedHelp = "last_run_timestamp_seconds", "When the last run ended."
	if s.series(endedName, dto.MetricType_GAUGE, endedHelp, last).GetGauge().GetValue() >= ended {
		return
	}
	s.dropGauges(last)
	s.gauge(endedName, endedHelp, last, &ended)
	s.addTotals(result, target)
	s.addFigures(result, last)
}

func (s *Set) addTotals(result *api.Result, target labels) {
	verdict := "unknown"
	if result.Verdict == api.Pass || result.Verdict == api.Warn || result.Verdict == api.Fail {
		verdict = strings.ToLower(string(result.Verdict))
	}
	const runs, runsHelp = "runs_total", "Runs by verdict. Inconclusive and Error count as unknown."
	for _, each := range []string{"pass", "warn", "fail", "unknown"} {
		s.count(runs, runsHelp, target.with("verdict", each), 0) // Or increase() would miss the first failure.
	}
	s.count(runs, runsHelp, target.with("verdict", verdict), 1)
	s.observe("run_duration_seconds", "How long runs took.", target, &result.Run.Seconds, 5, 15, 30, 60, 120, 300, 600)
	var scaleUp *float64
	if result.ScaleUp != nil {
		scaleUp = result.ScaleUp.Seconds
	}
	s.observe("hpa_react_seconds", "How long scale-ups took, until their pods were Ready.", target, scaleUp, 1, 5, 10, 20, 30, 60, 120, 300)
	for _, finding := range result.Findings {
		s.count("diagnostic_alerts_total", "Findings by code and severity.", target.with("alert", string(finding.Code), "severity", string(finding.Severity)), 1)
	}
}

func (s *Set) addFigures(result *api.Result, last labels) {
	s.gauge("last_exit_code", "The exit code that goes with the last run's verdict.", last, new(float64(result.Verdict.ExitCode(false))))
	if traffic := result.Traffic; traffic != nil {
		for outcome, count := range map[string]int64{"succeeded": traffic.Succeeded, "failed": traffic.Failed, "unsent": traffic.Unsent} {
			s.gauge("last_requests", "Requests of the last run, by outcome.", last.with("outcome", outcome), new(float64(count)))
		}
		if ms := traffic.LatencyMs; ms != nil {
			for percentile, value := range map[string]float64{"50": ms.P50, "90": ms.P90, "99": ms.P99, "100": ms.Max} {
				s.gauge("last_latency_seconds", "Latency of the last run, from each request's due time.", last.with("percentile", percentile), new(value/1000))
			}
		}
	}
	if scaleUp := result.ScaleUp; scaleUp != nil {
		s.gauge("last_sla_seconds", "The SLA of the last run.", last, &scaleUp.SLASeconds)
		s.gauge("last_scale_up_seconds", "How long the last scale-up took. Absent if its pods were never Ready.", last, scaleUp.Seconds)
		for _, stage := range api.LongestStages(scaleUp.Steps) {
			s.gauge("last_scale_up_stage_seconds", "The longest that each stage took in a step of the last scale-up.", last.with("stage", string(stage.Name)), &stage.Seconds)
		}
	}
	if result.Chaos != nil {
		s.gauge("last_recovery_seconds", "How long the pods took to be Ready after the last fault.", last, result.Chaos.RecoverySeconds)
	}
	if result.Plan != nil && result.Plan.Knee != nil {
		s.gauge("last_knee_requests_per_second", "The rate at which the target stopped keeping up.", last.with("plan", result.Plan.Identifier), &result.Plan.Knee.RPS)
	}
}
