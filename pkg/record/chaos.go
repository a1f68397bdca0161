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

// ChaosPlan says what fault is meant, and what it will be judged by.
type ChaosPlan struct {
	Fault      api.Fault `json:"fault"`
	Experiment string    `json:"experiment,omitempty"`
	DryRun     bool      `json:"dryRun,omitempty"`
	// Replicas is the count before a scale to zero, or the Ready pods before a kill.
	Replicas        int32         `json:"replicas"`
	Managers        []api.Manager `json:"managers,omitempty"`
	TTL             time.Duration `json:"ttl,omitempty"`
	RecoveryTimeout time.Duration `json:"recoveryTimeout"`
	ExpectReconcile bool          `json:"expectReconcile,omitempty"`
}

// Injecting comes just before the fault, since a watch may show its effect before the reply arrives.
type Injecting struct{}

// ScaledToZero says that the API server has accepted the patch.
type ScaledToZero struct {
	Original int32 `json:"original"`
}

// Undone says how the plugin's part in undoing a scale to zero ended.
type Undone struct {
	// By is who restored the count if that was done under our field manager. The watch names any other.
	By api.Restorer `json:"by,omitempty"`
	// Gone means that the workload was deleted or recreated.
	Gone bool `json:"gone,omitempty"`
	// RestorerLost says how the restorer went before its time.
	RestorerLost string `json:"restorerLost,omitempty"`
	// Error is why the plugin could not make sure of it, and Fix the commands that do.
	Error string `json:"error,omitempty"`
	Fix   string `json:"fix,omitempty"`
}

// OwnerStatus is the health that the workload's owner reports, after a change.
type OwnerStatus struct {
	Owner api.ObjectRef `json:"owner"`
	// Signals are such as "Ready=False" and "phase=Running".
	Signals []string `json:"signals,omitempty"`
}

// SteadyState is one reading of a manifest's checks.
type SteadyState struct {
	Passed int      `json:"passed"`
	Failed []string `json:"failed,omitempty"`
	// Unread are those that the cluster gave no answer to.
	Unread []string `json:"unread,omitempty"`
}

func (*Removal) kind() string        { return "removal" }
func (*RemovalSkipped) kind() string { return "removalSkipped" }
func (*ChaosPlan) kind() string      { return "chaosPlan" }
func (*Injecting) kind() string      { return "injecting" }
func (*ScaledToZero) kind() string   { return "scaledToZero" }
func (*Undone) kind() string         { return "undone" }
func (*OwnerStatus) kind() string    { return "ownerStatus" }
func (*SteadyState) kind() string    { return "steadyState" }
