package analyze

import (
	"fmt"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// A Service hides which pod answered, so a new pod's traffic is told from its CPU beside the old pods'.
const (
	// leastTellingCPU, in cores, is what the old pods must use for that comparison to mean anything.
	leastTellingCPU = 0.002
	// leastTellingRequests is the fair share below which a pod may get nothing by chance.
	leastTellingRequests = 10
	// idleShare of the old pods' CPU, or of its rise over their idle use, is the most that an idle pod has.
	idleShare = 0.2
)

// podTraffic is the evidence on one new pod.
type podTraffic struct {
	took bool
	// readings counts those that lay inside its time in the endpoints; idle those that showed no traffic.
	readings, idle int
	// fairShare is the number of requests that it should have had during the idle readings.
	fairShare     float64
	cpu, peersCPU float64
}

func (t podTraffic) verdict() *bool {
	if t.took || t.fairShare >= leastTellingRequests {
		return &t.took
	}
	return nil
}

func (a *Analysis) addPodTraffic(updated []*pod) {
	if len(a.generators.segments) == 0 {
		for _, p := range updated {
			p.restingCPU = used(p.usage, "cpu", "")
		}
	}
	if !a.measured().started() {
		return
	}
	var peers, resting, count float64
	for _, p := range a.pods.ready() {
		if !p.isNew && p.usage != nil {
			peers, resting, count = peers+used(p.usage, "cpu", ""), resting+p.restingCPU, count+1
		}
	}
	peers, resting = peers/max(count, 1), resting/max(count, 1)
	rate := float64(a.measured().sent()) / max(a.loadLength().Seconds(), 1)

	for _, p := range updated {
		serving := p.reached[inEndpoints].or(p.readySince)
		if !p.isNew || p.traffic.took || p.usage.Begin < serving || p.usage.End > a.loadEnd()+2*time.Second {
			continue
		}
		t := &p.traffic
		t.readings++
		t.cpu, t.peersCPU = used(p.usage, "cpu", ""), peers
		switch rise := peers - resting; {
		case t.cpu < idleShare*peers && peers >= leastTellingCPU,
			t.cpu-resting < idleShare*rise && rise >= max(resting, leastTellingCPU):
			t.idle++
			t.fairShare += rate * (p.usage.End - p.usage.Begin).Seconds() / float64(a.pods.counts[ready])
		case peers >= leastTellingCPU:
			t.took = true
		}
	}
}

// sent includes the warm-up.
func (s *segment) sent() (sum int64) {
	for _, part := range s.shares {
		counts := part.last.Totals.Plus(part.last.Warmup)
		sum += counts.Succeeded + counts.Failed
	}
	return sum
}

// newPodsSeen reports whether more readings would tell no more: an idle pod gets a second chance.
func (a *Analysis) newPodsSeen() bool {
	for _, p := range a.pods.newPods {
		if t := p.traffic; p.isReady() && (t.readings == 0 || !t.took && t.idle == 1) {
			return false
		}
	}
	return true
}

func (a *Analysis) judgeNewPods(result *api.Result) {
	var idle []string
	var example podTraffic
	var serving, unknown int
	for _, p := range a.pods.newPods {
		if !p.reached[ready].reached {
			continue
		}
		serving++
		if took := p.traffic.verdict(); took == nil {
			unknown++
		} else if !*took {
			idle, example = append(idle, p.Name), p.traffic
		}
	}
	switch {
	case len(idle) > 0:
		cause, fix := a.idleCause()
		a.conclude(result, api.Warn, "New pods became Ready but took no traffic.", api.Finding{
			Code: NewPodsIdle, Fix: fix,
			Message: fmt.Sprintf("%d of %d new pods took no traffic (%s): %s of CPU, where the old pods used %s each. %s",
				len(idle), serving, strings.Join(idle[:min(len(idle), 3)], ", "), millicores(example.cpu), millicores(example.peersCPU), cause),
		})
	case unknown > 0 && result.Verdict != api.Fail && !a.cutShort():
		result.Add(api.Finding{
			Code: api.NotChecked, Severity: api.Info, Object: a.target(),
			Message: fmt.Sprintf("Whether %d of %d new pods took traffic is not known. That is told from their CPU use, which needs pod metrics and a load that shows in them.", unknown, serving),
		})
	}
}

func (a *Analysis) idleCause() (cause, fix string) {
	switch service := a.route.Service; {
	case service == nil:
		return "", ""
	case a.route.ClientAffinity:
		return "The Service has sessionAffinity: ClientIP, which ties each client to one pod.",
			service.Kubectl("patch", "-p", `{"spec":{"sessionAffinity":"None"}}`)
	case a.route.NodeLocal:
		return "The Service keeps traffic near the client, so pods elsewhere get none from it.", service.Kubectl("describe")
	case a.route.KeepsConnections:
		return "A Service picks a pod for each connection, and these were kept, as many clients keep theirs. Have the server close connections after a while.", "--renew staggered"
	default:
		return "Check that the Service selects them, and that nothing in between ties clients to pods.", service.Kubectl("describe")
	}
}
