package fleet

import (
	"math"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// MaxGenerators bounds a fleet.
const MaxGenerators = 100

const (
	// rpsPerGenerator is half of what one core sends, which leaves room for TLS and for bursts.
	rpsPerGenerator = 10_000
	// An HTTP/3 request costs about as much CPU as http3Cost others, and one on a new connection as connectionCost.
	// The latter also keeps a generator within its ports.
	http3Cost, connectionCost = 5, 25
	// leastLead is how far ahead a common start is set: an annotation reaches its pod within a second.
	leastLead = 3 * time.Second
	// mostLead keeps one slow command, as in an outage, from putting the start past the Job's deadline.
	mostLead = 20 * time.Second
)

// Effort is the rate of plain requests that takes as much CPU as the load at its peak.
func Effort(spec load.Spec, shape load.Shape) float64 {
	lanes := []load.Lane{{Protocol: spec.Protocol, Share: 1}}
	if shape.Program != nil {
		lanes = shape.Program.Lanes
	}
	cost := 1.0
	for _, lane := range lanes {
		if lane.Protocol == load.HTTP3 {
			cost += lane.Share * (http3Cost - 1)
		}
	}
	if spec.Renewal == load.RenewPerRequest {
		cost = connectionCost
	}
	return cost * shape.PeakRPS()
}

// SizeFor is the number of generators that an Effort needs.
func SizeFor(effort float64) int {
	return int(min(MaxGenerators, max(1, math.Ceil(effort/rpsPerGenerator))))
}

// Size is the number of generators.
func (f *Fleet) Size() int { return f.size }

// spread makes the Job run size pods at once, on as many nodes as there are.
func spread(job *batchv1.Job, size int, runID string) {
	job.Spec.CompletionMode, job.Spec.Completions, job.Spec.Parallelism = new(batchv1.IndexedCompletion), new(int32(size)), new(int32(size))
	job.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{agentpod.RunLabel: runID}},
	}}
}

// specFor divides the ceilings on connections and requests, which the user set for the whole load.
func specFor(spec load.Spec, share load.Share) load.Spec {
	spec.Connections, spec.Concurrency = share.Count(spec.Connections), share.Count(spec.Concurrency)
	return spec
}

// commandFor gives the generator its share of a load, which starts at a time on the recording's clock.
func (g *generator) commandFor(command agent.Command, start time.Duration) agent.Command {
	if command.Shape == nil || g.share.Of < 2 {
		return command
	}
	g.lock.Lock()
	defer g.lock.Unlock()
	shape := *command.Shape
	shape.Share = g.share
	command.Shape, command.StartAt = &shape, start-g.offset
	return command
}
