// Package observe turns what happens to a workload into events of a recording.
package observe

import (
	"context"
	"reflect"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// Observer watches one workload. Each of its methods records the present state before it returns,
// and then changes until ctx ends.
type Observer struct {
	Cluster  *kube.Cluster
	Workload *target.Workload
	Sink     record.Sink
}

// onClock places one of the cluster's timestamps on the recording's clock.
func (o *Observer) onClock(t time.Time) time.Duration {
	return o.Sink.Now() + t.Sub(o.Cluster.Clock.Now())
}

// gaps records the times during which a watch was broken.
func (o *Observer) gaps(source string) func(connected bool) {
	return func(connected bool) {
		o.Sink.Add(&record.Gap{Source: source, Since: o.Sink.Now(), Open: !connected})
	}
}

// changes passes on only the events that differ from the last one for the same object.
type changes struct {
	sink record.Sink
	last map[string]record.Event
}

func (o *Observer) changes() changes { return changes{o.Sink, map[string]record.Event{}} }

func (c changes) add(key string, event record.Event, deleted bool) {
	if !reflect.DeepEqual(c.last[key], event) {
		c.sink.Add(event)
	}
	if c.last[key] = event; deleted {
		delete(c.last, key)
	}
}

const (
	// pulseEvery is not a whole second, so that the replies' Dates sweep the server clock's fractions.
	pulseEvery = 900 * time.Millisecond
	// pulseTimeout is the longest stall that does not count as a gap.
	pulseTimeout = 2 * time.Second
)

// Pulse records the gaps that no watch reports: a connection that stalls without closing,
// a plugin that was stopped, and a laptop that slept.
func (o *Observer) Pulse(ctx context.Context) {
	const source = "the API server"
	go func() {
		alive, wall, open := o.Sink.Now(), time.Now(), false
		for kube.Pause(ctx, pulseEvery) {
			asked := o.Sink.Now()
			// Any answer proves the connection, which the watches share.
			err := o.Cluster.Typed.Discovery().RESTClient().Get().AbsPath("/version").MaxRetries(0).Timeout(pulseTimeout).Do(ctx).Error()
			if ctx.Err() != nil {
				return
			}
			now, answered := time.Now(), err == nil || kube.Refused(err)
			// The monotonic clock stands still in sleep; Round(0) compares the wall clock.
			slept := now.Round(0).Sub(wall.Round(0)) - now.Sub(wall)
			if wall = now; slept < pulseTimeout {
				slept = 0
			}
			stalled := o.Sink.Now()-alive > pulseEvery+pulseTimeout
			if open == answered || slept > 0 || answered && stalled {
				// What arrived up to the time at which the next pulse was due, arrived on time.
				o.Sink.Add(&record.Gap{Source: source, Since: min(asked, alive+pulseEvery), Open: !answered, Slept: slept})
			}
			if open = !answered; answered {
				alive = o.Sink.Now()
			}
		}
	}()
}
