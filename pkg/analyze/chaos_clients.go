package analyze

import (
	"fmt"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// clients is the fault as the requests met it, on the recording's clock.
type clients struct {
	firstFailure moment
	lastFailure  time.Duration
	// served is the start of the last interval in which most requests succeeded.
	served time.Duration
}

func (a *Analysis) addClients(event *record.GeneratorLine) {
	part := a.measured().shareOf(a.generators.named(event.Generator))
	if part == nil || event.Line.Interval == nil || !a.fault.injected.reached {
		return
	}
	c := &a.fault.clients
	for _, failure := range event.Line.Interval.Failures {
		if at := part.start() + failure.At; at+load.FailureTick >= a.fault.injected.at {
			c.firstFailure = moment{min(at, c.firstFailure.or(at)), true}
			c.lastFailure = max(c.lastFailure, at+load.FailureTick)
		}
	}
	if now, then := part.last.Totals, part.previous.Totals; now.Succeeded-then.Succeeded > now.Failed-then.Failed {
		c.served = max(c.served, part.start()+part.previous.End)
	}
}

// awaitsClients reports whether a load runs that has not yet been served by the pods that came back.
func (a *Analysis) awaitsClients(r recovery) bool {
	return a.measured().started() && !a.LoadEnded() && a.fault.clients.served < r.ready.at
}

// judgeClients holds no failure of the outage against the workload, only those that go on after it.
func (a *Analysis) judgeClients(result *api.Result, r recovery) {
	if !a.measured().started() {
		return
	}
	c, sound := a.fault.clients, a.judgeGenerators(result)
	result.Traffic = a.describeTraffic()
	if sound {
		result.Chaos.ClientOutageSeconds = secondsPtr(c.lastFailure - c.firstFailure.at)
	}
	if sound && !a.cutShort() && r.ready.reached && c.served < r.ready.at && c.lastFailure > r.ready.at+recoverySettling {
		a.conclude(result, api.Fail, "The pods came back, and requests kept failing.", api.Finding{
			Code: TrafficFailed, Message: fmt.Sprintf("Most requests still failed %s after the pods were Ready. %s", spoken(c.lastFailure-r.ready.at), describeFailures(result.Traffic)),
		})
	}
}
