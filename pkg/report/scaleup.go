package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const (
	// mostDecisions keeps the timeline short. The JSON has every step.
	mostDecisions = 3
	// briefStage, in seconds, is too little to be worth a row where rows are scarce.
	briefStage = 0.5
)

func (p *page) scaleUp(scaleUp *api.ScaleUp) {
	if scaleUp == nil {
		return
	}
	sla := time.Duration(scaleUp.SLASeconds * float64(time.Second))
	switch counts := fmt.Sprintf("%d to %d pods", scaleUp.FromReplicas, scaleUp.ToReplicas); {
	case len(scaleUp.Steps) == 0:
		p.field("Scale-up", fmt.Sprintf("none, from %s; the SLA is %s", api.Plural(scaleUp.FromReplicas, "pod"), sla))
		return
	case scaleUp.Seconds == nil:
		p.field("Scale-up", fmt.Sprintf("%s, %d Ready at the end; the SLA is %s", counts, scaleUp.ReadyReplicas, sla))
	default:
		p.field("Scale-up", fmt.Sprintf("%s, Ready in %.1f s, which is %.0f%% of the SLA of %s", counts, *scaleUp.Seconds, *scaleUp.Seconds/scaleUp.SLASeconds*100, sla))
	}
	// Without a decision time the steps are another writer's, or were seen late.
	if scaleUp.DecisionSeconds != nil {
		p.stages(stageRows(scaleUp))
	}
}

type stageRow struct {
	label string
	api.Stage
}

// stageRows follows the time that is held against the SLA: through each decision to the pods of the last,
// or for a step that was timed by itself, from its own decision.
func stageRows(scaleUp *api.ScaleUp) (rows []stageRow) {
	steps := scaleUp.Steps
	alone := slices.IndexFunc(steps, func(step api.Step) bool {
		return step.Seconds != nil && scaleUp.Seconds != nil && *step.Seconds == *scaleUp.Seconds
	})
	if alone >= 0 {
		steps = steps[alone : alone+1]
	}
	var previous float64
	for i, step := range steps {
		for _, stage := range step.Stages {
			label := stageLabel(stage.Name)
			switch last := i == len(steps)-1; {
			case stage.Name == api.StageDecision && (last || i < mostDecisions-1):
				if label = fmt.Sprintf("HPA asked for %d", step.ToReplicas); alone > 0 {
					previous = stage.AtSeconds
				}
			case stage.Name != api.StageMetric && !last:
				continue
			}
			stage.Seconds, previous = stage.AtSeconds-previous, stage.AtSeconds
			rows = append(rows, stageRow{label, stage})
		}
	}
	return rows
}

// stages draws each as a bar that begins where the one before ends.
func (p *page) stages(rows []stageRow) {
	const barWidth = 32
	if len(rows) == 0 || p.detail == noStages {
		return
	}
	from := rows[0].AtSeconds - rows[0].Seconds
	length := max(rows[len(rows)-1].AtSeconds-from, 0.001)
	column := func(seconds float64) int {
		return min(barWidth, max(0, int(math.Round((seconds-from)/length*barWidth))))
	}
	for _, row := range rows {
		if p.detail == slowStages && row.Seconds < briefStage && !row.Unfinished {
			continue
		}
		begin, at := column(row.AtSeconds-row.Seconds), fmt.Sprintf("at %.1f s", row.AtSeconds)
		if row.Unfinished {
			at = "never"
		}
		bar := strings.Repeat("█", max(0, column(row.AtSeconds)-begin))
		if bar == "" {
			bar = "▏"
		}
		p.line(fmt.Sprintf("%*s%-18s %-10s %7s %*s%s", fieldWidth, "", row.label, at, fmt.Sprintf("+%.1f s", row.Seconds), min(begin, barWidth-1), "", bar))
	}
}

func stageLabel(stage api.StageName) string {
	if label, known := map[api.StageName]string{
		api.StageMetric: "metric over target", api.StageDecision: "HPA decided", api.StageCreated: "pods created",
		api.StageScheduled: "scheduled", api.StageStarted: "started", api.StageEndpoints: "in the endpoints",
	}[stage]; known {
		return label
	}
	return Plain(string(stage))
}
