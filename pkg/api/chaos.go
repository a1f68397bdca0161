package api

import "time"

// RemovalMethod is a way to take a pod away.
type RemovalMethod string

// The ways to take a pod away.
const (
	// Evict goes through the eviction API, so that disruption budgets hold.
	Evict RemovalMethod = "evict"
	// Delete gives the pod its grace period and ignores budgets.
	Delete RemovalMethod = "delete"
	// ForceDelete gives it none.
	ForceDelete RemovalMethod = "force"
)

// Fault is a kind of chaos.
type Fault string

// The faults.
const (
	ScaleZero Fault = "scale-zero"
	PodKill   Fault = "pod-kill"
)

// Restorer says who brought a count back.
type Restorer string

// Who can bring a count back.
const (
	ByPlugin   Restorer = "plugin"
	ByRestorer Restorer = "restorer"
	ByRevert   Restorer = "revert"
	// ByController is any program but ours and kubectl; ByUser is kubectl and its like.
	ByController Restorer = "controller"
	ByUser       Restorer = "user"
)

// ManagerRole is the way in which something has a say in a workload.
type ManagerRole string

// The roles.
const (
	RoleOwner  ManagerRole = "owner"
	RoleOLM    ManagerRole = "OLM"
	RoleArgoCD ManagerRole = "Argo CD"
	RoleFlux   ManagerRole = "Flux"
	RoleHPA    ManagerRole = "HPA"
	RoleKEDA   ManagerRole = "KEDA"
)

// Manager is something that has a say in a workload.
type Manager struct {
	Role ManagerRole `json:"role"`
	Name string      `json:"name,omitempty"`
}

// Reconciles reports whether it is meant to put a changed workload right. An autoscaler may rest at zero.
func (m Manager) Reconciles() bool { return m.Role != RoleHPA && m.Role != RoleKEDA }

func (m Manager) String() string {
	if m.Name == "" {
		return string(m.Role)
	}
	return string(m.Role) + " " + m.Name
}

// Chaos is a fault and what came of it. A time that is absent was not reached, or not seen.
type Chaos struct {
	Fault Fault `json:"fault"`
	// Experiment is the name of the manifest, if there was one.
	Experiment             string    `json:"experiment,omitempty"`
	DryRun                 bool      `json:"dryRun,omitempty"`
	OriginalReplicas       int32     `json:"originalReplicas"`
	Managers               []Manager `json:"managers,omitempty"`
	TTLSeconds             float64   `json:"ttlSeconds,omitempty"`
	RecoveryTimeoutSeconds float64   `json:"recoveryTimeoutSeconds"`

	Method  RemovalMethod `json:"method,omitempty"`
	Removed []string      `json:"removed,omitempty"`
	// LowestReady is the fewest Ready pods that there were. It is absent if no fault was injected.
	LowestReady *int32 `json:"lowestReady,omitempty"`
	// The times from here to RestoredSeconds count from the fault.
	// PodsGoneSeconds is when none was Ready, and PodsExitedSeconds when the last of those that went had stopped running.
	PodsExitedSeconds    *float64 `json:"podsExitedSeconds,omitempty"`
	PodsGoneSeconds      *float64 `json:"podsGoneSeconds,omitempty"`
	OwnerReportedSeconds *float64 `json:"ownerReportedSeconds,omitempty"`
	// OwnerReported is what the owner's status then said.
	OwnerReported   string   `json:"ownerReported,omitempty"`
	RestoredSeconds *float64 `json:"restoredSeconds,omitempty"`
	RestoredBy      Restorer `json:"restoredBy,omitempty"`
	// Writer is the field manager of a controller or user that restored the count.
	Writer           string `json:"writer,omitempty"`
	RestoredReplicas int32  `json:"restoredReplicas,omitempty"`
	// RecoverySeconds runs from the count's return, or the first removal, until the pods are Ready.
	RecoverySeconds *float64 `json:"recoverySeconds,omitempty"`
	// ClientOutageSeconds runs from the first failed request to the last.
	ClientOutageSeconds *float64 `json:"clientOutageSeconds,omitempty"`
	// ChecksPassed counts the manifest's steady-state checks that held afterwards.
	ChecksPassed int `json:"checksPassed,omitempty"`
}

// InjectionState is how a marked workload stands.
type InjectionState string

// The states.
const (
	// Armed means that a run is about to scale it to zero.
	Armed    InjectionState = "Armed"
	Injected InjectionState = "Injected"
	// Overdue means that it is still at zero after its expiry.
	Overdue InjectionState = "Overdue"
	// Stale means that it is above zero, and only the marker is left.
	Stale InjectionState = "Stale"
)

// Injection is one line of `chaos status`.
type Injection struct {
	Workload ObjectRef      `json:"workload"`
	State    InjectionState `json:"state"`
	Replicas int32          `json:"replicas"`
	// OriginalReplicas is absent if the marker holds no number.
	OriginalReplicas *int32    `json:"originalReplicas,omitempty"`
	Run              string    `json:"run,omitempty"`
	Expires          time.Time `json:"expires,omitzero"`
}

// Injections is the document of `chaos status`.
type Injections struct {
	FormatVersion int         `json:"formatVersion"`
	Injections    []Injection `json:"injections"`
}
