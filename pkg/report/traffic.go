package report

import (
	"fmt"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func (p *page) traffic(traffic *api.Traffic) {
	if traffic == nil {
		return
	}
	counts := fmt.Sprintf("%d sent at %g/s, %d failed", traffic.Sent, traffic.RPS, traffic.Failed)
	if len(traffic.Failures) > 0 {
		kinds := make([]string, len(traffic.Failures))
		for i, failure := range traffic.Failures {
			kinds[i] = failure.String()
		}
		counts += " (" + strings.Join(kinds, ", ") + ")"
	}
	if traffic.Unsent > 0 {
		counts += fmt.Sprintf(", %d unsent", traffic.Unsent)
	}
	p.field("Requests", counts)
	if l := traffic.LatencyMs; l != nil {
		p.field("Latency", fmt.Sprintf("p50 %s, p90 %s, p99 %s, max %s", latency(l.P50), latency(l.P90), latency(l.P99), latency(l.Max)))
	}
}

func latency(ms float64) string {
	switch {
	case ms >= 1000:
		return fmt.Sprintf("%.2f s", ms/1000)
	case ms >= 100:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.1f ms", ms)
	}
}
