package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func pastResult(verdict api.Verdict, seconds, rps float64) api.PastResult {
	return api.PastResultOf(api.Summary{
		FinishedAt: time.Date(2027, time.March, 1, 2, 31, 0, 0, time.UTC), Verdict: verdict, ScaleUpSeconds: &seconds, SLASeconds: 60,
		FromReplicas: 1, ToReplicas: 4, RPS: rps, Sent: 4000, Failed: 2, P99Ms: 9.8, Findings: []api.Code{"HPAScaleLatency"},
	})
}

func TestHistoryComparesOnlyLikeRuns(t *testing.T) {
	history := api.NewHistory(api.ObjectRef{Kind: "Deployment", Namespace: "shop", Name: "billing"})
	history.Results = []api.PastResult{pastResult(api.Fail, 66, 40), pastResult(api.Pass, 30, 40), pastResult(api.Warn, 59, 10), pastResult(api.Pass, 24, 40)}
	var out strings.Builder
	require.NoError(t, WriteHistory(&out, Table, history))
	text := strings.Join(strings.Fields(out.String()), " ")
	assert.Contains(t, text, "3 of the last 4 passed. Scale-up is slower: the latest took 66.0 s, against a median of 27.0 s in 2 earlier")
	assert.Contains(t, text, "2027-03-01 02:31 Fail 66.0 s ##### 110% 1-4 40/s 0.05% 9.8 ms HPAScaleLatency")
	assert.Contains(t, trend(history.Results[1:]), "steady", "6 s is within a period of the HPA")
}
