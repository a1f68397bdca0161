package record

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Removal says that the API server has accepted our removal of a pod.
type Removal struct {
	Pod    string            `json:"pod"`
	UID    string            `json:"uid"`
	Method api.RemovalMethod `json:"method"`
	// Sent is when the request left. A watch may show its effect before this event is recorded.
	Sent time.Duration `json:"sent"`
}

// RemovalSkipped says that a removal that was asked for was not made, and none after it.
type RemovalSkipped struct {
	// ByBudget means that a PodDisruptionBudget refused it. Otherwise the floor did, or no pod was left.
	ByBudget bool   `json:"byBudget,omitempty"`
	Reason   string `json:"reason"`
}

func (*Removal) kind() string        { return "removal" }
func (*RemovalSkipped) kind() string { return "removalSkipped" }
