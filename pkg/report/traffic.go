package report

import (
	"fmt"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func (p *page) traffic(traffic *api.Traffic) {
	if traffic == nil {
		return
	}
	counts := fmt.Sprintf("%d sent at %g/s, %d failed", traffic.Sent, traffic.RPS, traffic.Failed)
	if len(traffic.Failures) > 0 {
		counts += " (" + traffic.Failures.String() + ")"
	}
	if traffic.Unsent > 0 {
		counts += fmt.Sprintf(", %d unsent", traffic.Unsent)
	}
	if traffic.Resent > 0 {
		counts += fmt.Sprintf(", %d unprocessed and sent again", traffic.Resent)
	}
	if traffic.Queued > 0 {
		counts += fmt.Sprintf(", %d queued at a ceiling", traffic.Queued)
	}
	p.field("Requests", counts)
	if traffic.LatencyMs != nil {
		text := spread(traffic.LatencyMs)
		if traffic.ClosedLoop {
			text += " (closed loop)"
		}
		p.field("Latency", text)
	}
	// On one screen, lateness is worth its row only where it is a real part of the latency.
	if traffic.LatenessMs != nil && (!p.brief || traffic.LatencyMs != nil && traffic.LatenessMs.P99 > traffic.LatencyMs.P99/4) {
		p.field("Lateness", spread(traffic.LatenessMs)+" (in the generator)")
	}
}

func spread(ms *api.Percentiles) string {
	return fmt.Sprintf("p50 %s, p90 %s, p99 %s, max %s", latency(ms.P50), latency(ms.P90), latency(ms.P99), latency(ms.Max))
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
