package analyze

import (
	"fmt"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// reading is the HPA's worst metric at one time, from its own status or worked out from the pods' use.
type reading struct {
	record.Reading
	// seen is when it arrived. Every pod's part of it lies between begin and end.
	seen, begin, end time.Duration
	// cpu is the ratio of the CPU metric alone, and complete says that every Ready pod is in it.
	cpu      float64
	complete bool
	// pods is how many are.
	pods int32
}

// metrics holds the readings in the order in which they were seen.
type metrics struct {
	fromPods, fromHPA []reading
	// readable says that the metrics API answers the caller, even if no reading has been of use yet.
	readable bool
}

func (a *Analysis) addHPAReading(hpa *record.Autoscaler) {
	// The status does not say which time it covers; one period back is the least that it can be.
	worst := reading{seen: a.now, begin: a.now - autoscale.SyncPeriod, end: a.now}
	for _, each := range hpa.Readings {
		if each.Ratio >= worst.Ratio {
			worst.Reading = each
		}
	}
	if last, ok := latest(a.metrics.fromHPA); worst.Name != "" && (!ok || last.Reading != worst.Reading) {
		a.metrics.fromHPA = append(a.metrics.fromHPA, worst)
	}
}

func (a *Analysis) addUsage(event *record.Usage) {
	a.metrics.readable = true
	var updated []*pod
	for _, usage := range event.Pods {
		// Like the HPA, leave out a reading that reaches back into the pod's start-up.
		if p := a.pods.byName[usage.Pod]; p != nil && p.isReady() && usage.Begin >= p.readySince {
			p.usage = &usage
			updated = append(updated, p)
		}
	}
	if len(updated) == 0 {
		return
	}
	a.addPodTraffic(updated)
	if hpa := a.scaling.hpa; hpa != nil && len(hpa.Targets) > 0 {
		a.metrics.fromPods = append(a.metrics.fromPods, a.readPods(hpa.Targets))
	}
}

func (a *Analysis) readPods(targets []record.ResourceTarget) reading {
	result := reading{seen: a.now, begin: a.now, end: -1 << 62}
	sums := make([]float64, len(targets))
	var counted int32
	for _, p := range a.pods.ready() {
		if p.usage == nil {
			continue
		}
		counted++
		result.begin, result.end = min(result.begin, p.usage.Begin), max(result.end, p.usage.End)
		for i, target := range targets {
			sums[i] += used(p.usage, target.Resource, target.Container)
		}
	}
	result.pods, result.complete = counted, counted == a.pods.counts[ready]
	for i, target := range targets {
		ratio := sums[i] / float64(counted) / target.PerPod
		if target.Resource == "cpu" {
			result.cpu = max(result.cpu, ratio)
		}
		if ratio >= result.Ratio {
			result.Reading = record.Reading{Name: target.Resource, Current: inUnits(target, ratio), Target: inUnits(target, 1), Ratio: ratio}
		}
	}
	return result
}

func used(usage *record.PodUsage, resource, container string) (sum float64) {
	for _, each := range usage.Containers {
		switch {
		case container != "" && each.Name != container:
		case resource == "cpu":
			sum += each.CPU
		default:
			sum += each.Memory
		}
	}
	return sum
}

func inUnits(target record.ResourceTarget, ratio float64) string {
	switch {
	case target.Utilization > 0:
		return fmt.Sprintf("%.0f%%", ratio*float64(target.Utilization))
	case target.Resource == "cpu":
		return millicores(ratio * target.PerPod)
	default:
		return fmt.Sprintf("%.0fMi", ratio*target.PerPod/(1<<20))
	}
}

func millicores(cores float64) string { return fmt.Sprintf("%.0fm", cores*1000) }

func (r reading) String() string {
	return fmt.Sprintf("%s at %s against a target of %s", r.Name, r.Current, r.Target)
}

// readings are the pods' own where those tell the whole story, since they are earlier and say what
// time they cover; otherwise they are the HPA's.
func (a *Analysis) readings() []reading {
	if a.readsPods() {
		return a.metrics.fromPods
	}
	return a.metrics.fromHPA
}

func (a *Analysis) readsPods() bool {
	return len(a.metrics.fromPods) > 0 && !a.scaling.hpa.OtherMetrics
}

// over reports whether the HPA should scale up on this reading.
func (a *Analysis) over(r reading) bool {
	const rounding = 1e-9
	return r.Ratio > 1+a.scaling.hpa.Tolerance+rounding
}

func latest(readings []reading) (reading, bool) {
	if len(readings) == 0 {
		return reading{}, false
	}
	return readings[len(readings)-1], true
}

// seenBetween cuts readings to those that arrived in a span.
func seenBetween(readings []reading, from, to time.Duration) []reading {
	for len(readings) > 0 && readings[0].seen < from {
		readings = readings[1:]
	}
	for len(readings) > 0 && readings[len(readings)-1].seen > to {
		readings = readings[:len(readings)-1]
	}
	return readings
}
