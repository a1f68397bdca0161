package report

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestTheStagesFollowTheTimeThatIsJudged(t *testing.T) {
	step := func(to int32, origin, decided, ready float64) api.Step {
		return api.Step{ToReplicas: to, Seconds: new(ready - origin), Stages: []api.Stage{{Name: api.StageDecision, AtSeconds: decided}, {Name: api.StageReady, AtSeconds: ready}}}
	}
	steps := []api.Step{step(2, 0, 20, 22), step(3, 35, 35, 36), step(4, 50, 50, 80), step(5, 90, 90, 95)}
	for seconds, want := range map[float64][]string{
		95: {"HPA asked for 2 +20", "HPA asked for 3 +15", "HPA asked for 5 +55", "Ready +5"},
		30: {"HPA asked for 4 +0", "Ready +30"},
		22: {"HPA asked for 2 +20", "Ready +2"},
	} {
		var got []string
		for _, row := range stageRows(&api.ScaleUp{Seconds: &seconds, Steps: steps}) {
			got = append(got, fmt.Sprintf("%s +%g", row.label, row.Seconds))
		}
		assert.Equal(t, want, got)
	}
}
