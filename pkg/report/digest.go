package report

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const wallClock = "2006-01-02 15:04:05 MST"

// digest is a result in words, for the formats that lay it out themselves. Its text is not yet safe.
type digest struct {
	*api.Result
	Subject, Caveat string
	// Facts and Tables are those of the terminal. Origin says what was run where.
	Facts, Origin []fact
	Tables        [][][]string
	Stages        [][]string
	Parts         []digest
}

type fact struct{ Name, Text string }

func digestOf(result *api.Result) digest {
	said := newPage(io.Discard)
	said.sections(result)
	d := digest{
		Result: result, Subject: subject(result), Caveat: caveat(result),
		Facts: said.facts, Tables: said.tables, Origin: origin(result.Run), Stages: stageTable(result.ScaleUp),
	}
	for _, part := range result.Results {
		d.Parts = append(d.Parts, digestOf(part))
	}
	return d
}

// subject is what a result is about.
func subject(result *api.Result) string {
	switch {
	case result.Validation != nil:
		return result.Validation.String()
	case result.Run == nil:
		return ""
	case result.Run.Target != nil:
		return result.Run.Target.String()
	default:
		return result.Run.URL
	}
}

func caveat(result *api.Result) string {
	switch {
	case result.Incomplete:
		return "Incomplete: the figures cover only the part of the run that was recorded."
	case result.Interrupted:
		return "Interrupted: the figures cover only the part of the run that took place."
	default:
		return ""
	}
}

func origin(run *api.Run) []fact {
	if run == nil {
		return nil
	}
	facts := []fact{
		{"Command", "kubectl scale-sentry " + run.Command},
		{"Started", fmt.Sprintf("%s, for %s", run.StartedAt.Format(wallClock), time.Duration(run.Seconds)*time.Second)},
		{"Context", run.Context}, {"URL", run.URL},
	}
	if run.Target != nil {
		facts = append(facts, fact{"Workload", run.Target.String()})
	}
	if run.Autoscaler != nil {
		facts = append(facts, fact{"Autoscaler", run.Autoscaler.String()})
	}
	if run.Load != nil {
		for _, generator := range run.Load.Generators {
			facts = append(facts, fact{"Generator", fmt.Sprintf("%s, its clock known to %.0f ms", generator.Name, generator.ClockUncertaintyMs)})
		}
	}
	facts = append(facts, fact{"Run", run.ID}, fact{"Version", run.Version})
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

// stageTable has a row for each step, with the time that each stage took.
func stageTable(scaleUp *api.ScaleUp) [][]string {
	const mostRows = 50
	if scaleUp == nil || scaleUp.DecisionSeconds == nil {
		return nil
	}
	names := []api.StageName{api.StageMetric, api.StageDecision, api.StageCreated, api.StageScheduled, api.StageStarted, api.StageReady, api.StageEndpoints}
	rows := [][]string{{"step"}}
	for _, name := range names {
		rows[0] = append(rows[0], stageLabel(name))
	}
	for i, step := range scaleUp.Steps {
		row := slices.Repeat([]string{"-"}, len(names)+1)
		if i == mostRows {
			row[0] = fmt.Sprintf("%d more steps", len(scaleUp.Steps)-i)
			return append(rows, row)
		}
		row[0] = fmt.Sprintf("%d to %d pods", step.FromReplicas, step.ToReplicas)
		for _, stage := range step.Stages {
			row[slices.Index(names, stage.Name)+1] = stageTime(stage)
		}
		rows = append(rows, row)
	}
	return rows
}

func stageTime(stage api.Stage) string {
	if stage.Unfinished {
		return fmt.Sprintf("over %.1f s, unfinished", stage.Seconds)
	}
	return fmt.Sprintf("%.1f s", stage.Seconds)
}
