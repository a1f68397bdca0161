package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report/chart"
)

const mostPodBars = 40

// podFigure has a bar for each new pod, or for the slowest where there are many.
func podFigure(scaleUp *api.ScaleUp) (*figure, error) {
	if scaleUp == nil || len(scaleUp.Pods) == 0 {
		return nil, nil
	}
	drawn, pods := &figure{Title: "New pods, from their creation"}, slices.Clone(scaleUp.Pods)
	if len(pods) > mostPodBars {
		slices.SortStableFunc(pods, func(x, y api.NewPod) int { return cmp.Compare(podSeconds(y), podSeconds(x)) })
		drawn.Title, pods = fmt.Sprintf("The slowest %d of %d new pods, from their creation", mostPodBars, len(pods)), pods[:mostPodBars]
	}
	// They get darker in order, so that they can be told apart in grey.
	waits := []struct {
		until        api.StageName
		name, colour string
	}{
		{api.StageScheduled, "scheduling", "f4f1e8"}, {api.StageStarted, "starting", "c9def2"},
		{api.StageReady, "until Ready", "eeb06b"}, {api.StageEndpoints, "into the endpoints", "5aa897"},
	}
	bars := make([]chart.Bar, len(pods))
	for _, wait := range waits {
		drawn.Legend = append(drawn.Legend, chart.Line{Name: wait.name, Pen: chart.Pen{Colour: wait.colour, Width: 10}})
		for i, pod := range pods {
			bars[i].Label, bars[i].Note = Plain(pod.Name), podNote(pod)
			for _, stage := range pod.Stages {
				if stage.Name == wait.until {
					bars[i].Parts = append(bars[i].Parts, chart.Part{Seconds: stage.Seconds, Text: fmt.Sprintf("%s %.1f s", wait.name, stage.Seconds), Colour: wait.colour})
				}
			}
		}
	}
	var err error
	drawn.SVG, err = chart.Bars(bars)
	return drawn, err
}

func podNote(pod api.NewPod) string {
	switch {
	case slices.ContainsFunc(pod.Stages, func(stage api.Stage) bool { return stage.Unfinished }):
		return "unfinished"
	case pod.TookTraffic != nil && !*pod.TookTraffic:
		return "took no traffic"
	default:
		return ""
	}
}

func podSeconds(pod api.NewPod) (sum float64) {
	for _, stage := range pod.Stages {
		sum += stage.Seconds
	}
	return sum
}
