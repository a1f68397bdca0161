package record

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Run is the first event: what was asked for.
type Run struct {
	ID      string `json:"id"`
	Command string `json:"command"`
	Version string `json:"version"`
	// StartedAt is the zero of the recording's clock.
	StartedAt time.Time      `json:"startedAt"`
	Context   string         `json:"context,omitempty"`
	Target    *api.ObjectRef `json:"target,omitempty"`
	// SLA is zero when no scale-up is judged.
	SLA    time.Duration `json:"sla,omitempty"`
	MaxP99 time.Duration `json:"maxP99,omitempty"`
}

// Route says where the requests go.
type Route struct {
	// URL has no credentials, and no values in its query.
	URL      string        `json:"url"`
	Protocol load.Protocol `json:"protocol"`
	// KeepsConnections means that the generator never renews them.
	KeepsConnections bool `json:"keepsConnections,omitempty"`
	// LongestConnection is how long one is used otherwise, and Timeout how long a request may take.
	LongestConnection time.Duration `json:"longestConnection,omitempty"`
	Timeout           time.Duration `json:"timeout,omitempty"`
	// The rest is known in a cluster only.
	Service *api.ObjectRef `json:"service,omitempty"`
	// Direct means that the Service itself is dialled. Otherwise Via may be the route of an edge, and Dial its address.
	Direct         bool           `json:"direct,omitempty"`
	Via            *api.ObjectRef `json:"via,omitempty"`
	Dial           string         `json:"dial,omitempty"`
	TargetPort     string         `json:"targetPort,omitempty"`
	ClientAffinity bool           `json:"clientAffinity,omitempty"`
	// NodeLocal means that the Service prefers or requires pods near the client.
	NodeLocal bool   `json:"nodeLocal,omitempty"`
	ProbePath string `json:"probePath,omitempty"`
}

// Load marks the command whose traffic is judged. The ones before it calibrate.
type Load struct {
	Command int            `json:"command"`
	Shape   load.Shape     `json:"shape"`
	Source  api.RateSource `json:"source"`
	// UntilSettled means that Shape.Duration is only a bound.
	UntilSettled bool `json:"untilSettled,omitempty"`
}

// Fleet describes the generator pods.
type Fleet struct {
	// Each is what one pod counts for, by the names that a ResourceQuota uses.
	Each []Amount `json:"each"`
	Pods int      `json:"pods"`
}

// Amount is cores, bytes or a count.
type Amount struct {
	Resource string  `json:"resource"`
	Value    float64 `json:"value"`
}

// GeneratorLine is a line of a generator's log, at the time it arrived.
type GeneratorLine struct {
	Generator string     `json:"generator"`
	Line      agent.Line `json:"line"`
}

// GeneratorClock says that a generator's time plus Offset is the recording's.
type GeneratorClock struct {
	Generator   string        `json:"generator"`
	Offset      time.Duration `json:"offset"`
	Uncertainty time.Duration `json:"uncertainty"`
}

// GeneratorGone says that no more lines will come from a generator.
type GeneratorGone struct {
	Generator string `json:"generator"`
	Reason    string `json:"reason"`
}

// Findings are those that a check made on the spot, which the other events could not give again.
type Findings struct {
	// Verdict is set when they end the run; otherwise they ride along.
	Verdict  api.Verdict   `json:"verdict,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	Findings []api.Finding `json:"findings,omitempty"`
}

// End is the last event of a recording that was not cut short.
type End struct {
	Interrupted bool `json:"interrupted,omitempty"`
}

func (*Run) kind() string            { return "run" }
func (*Route) kind() string          { return "route" }
func (*Load) kind() string           { return "load" }
func (*Fleet) kind() string          { return "fleet" }
func (*GeneratorLine) kind() string  { return "line" }
func (*GeneratorClock) kind() string { return "clock" }
func (*GeneratorGone) kind() string  { return "gone" }
func (*Findings) kind() string       { return "findings" }
func (*End) kind() string            { return "end" }
