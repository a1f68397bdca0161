package analyze

import (
	"cmp"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// level is a value that moves in steps, with its times in seconds on the recording's clock.
type level []api.Sample

func (l *level) set(now time.Duration, value float64) {
	if last := len(*l) - 1; last >= 0 && (*l)[last].Value == value {
		return
	}
	if *l = append(*l, api.Sample{At: now.Seconds(), Value: value}); len(*l) > 4*mostPoints {
		*l = l.thinned()
	}
}

// thinned keeps the lowest, the highest and the last value of each stretch, so that no dip or peak is lost.
func (l level) thinned() (kept level) {
	width := (l[len(l)-1].At - l[0].At) / mostPoints
	byValue := func(x, y api.Sample) int { return cmp.Compare(x.Value, y.Value) }
	for kept, l = l[:1:1], l[1:]; len(l) > 0; {
		count := 1
		for count < len(l) && l[count].At <= l[0].At+width {
			count++
		}
		three := level{slices.MinFunc(l[:count], byValue), slices.MaxFunc(l[:count], byValue), l[count-1]}
		slices.SortStableFunc(three, func(x, y api.Sample) int { return cmp.Compare(x.At, y.At) })
		kept, l = append(kept, slices.Compact(three)...), l[count:]
	}
	return kept
}

// since returns the samples after began, counted from zero. The value that held then comes first, at from.
func (l level) since(began, from, zero time.Duration) (samples []api.Sample) {
	for _, sample := range l {
		if sample.At <= began.Seconds() {
			samples, sample.At = samples[:0], from.Seconds()
		}
		samples = append(samples, api.Sample{At: sample.At - zero.Seconds(), Value: sample.Value})
	}
	return samples
}

// replicaSeries follows the count that is asked for, and the pods that are Ready.
type replicaSeries struct {
	desired, ready level
}

// addReplicas comes after the rest of the analysis has taken an event.
func (a *Analysis) addReplicas() {
	if a.scaling.workload != nil {
		a.replicas.desired.set(a.now, float64(a.scaling.replicas()))
	}
	if len(a.pods.byName) > 0 || len(a.replicas.ready) > 0 {
		a.replicas.ready.set(a.now, float64(a.pods.counts[ready]))
	}
}
