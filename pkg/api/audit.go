package api

// Audit is what an audit looked at, beside its findings.
type Audit struct {
	// Checks are those of pdb, hpa, drain and dns that ran.
	Checks    []string        `json:"checks"`
	Workloads []AuditWorkload `json:"workloads"`
	Node      *NodeDrain      `json:"node,omitempty"`
	// Waived counts the WaivedFindings, which an annotation keeps out of the findings and the verdict.
	Waived         int       `json:"waived"`
	WaivedFindings []Finding `json:"waivedFindings,omitempty"`
}

// AuditWorkload is one row of an audit's table. A figure that is unknown or does not apply is absent.
type AuditWorkload struct {
	Object   string `json:"object"`
	Replicas *int   `json:"replicas,omitempty"`
	// Autoscaler is Kind/namespace/name.
	Autoscaler  string        `json:"autoscaler,omitempty"`
	MinReplicas *int          `json:"minReplicas,omitempty"`
	MaxReplicas *int          `json:"maxReplicas,omitempty"`
	Budgets     []AuditBudget `json:"budgets,omitempty"`
	// AllowedNow and AllowedAtMinimum count evictions, which are shared by all the workloads of a budget.
	AllowedNow       *int            `json:"allowedNow,omitempty"`
	AllowedAtMinimum *int            `json:"allowedAtMinimum,omitempty"`
	FastestScaleUp   *FastestScaleUp `json:"fastestScaleUp,omitempty"`
}

// AuditBudget is a PodDisruptionBudget that selects a workload's pods.
type AuditBudget struct {
	Name string `json:"name"`
	// Rule is for people: "minAvailable 50%".
	Rule string `json:"rule"`
}

// FastestScaleUp is the best that an autoscaler's policies allow, from its minimum to its maximum.
type FastestScaleUp struct {
	// Seconds is absent if the policies never get there.
	Seconds *float64 `json:"seconds,omitempty"`
	// ReplicasWithinSLA is the count that it can have asked for when the SLA runs out.
	ReplicasWithinSLA int `json:"replicasWithinSLA"`
}

// NodeDrain answers whether draining a node would hang, and on what.
type NodeDrain struct {
	Name string `json:"name"`
	// Pods counts those that a drain would evict.
	Pods  int       `json:"pods"`
	Hangs bool      `json:"hangs"`
	Held  []HeldPod `json:"held,omitempty"`
}

// HeldPod is a pod that a drain cannot simply evict.
type HeldPod struct {
	Object string `json:"object"`
	Hold   Hold   `json:"hold"`
	Reason string `json:"reason"`
}

// Hold is what a pod does to a drain.
type Hold string

// The holds.
const (
	// Hangs lasts until someone steps in.
	Hangs Hold = "Hangs"
	// Waits lasts until a replacement is Ready on another node.
	Waits Hold = "Waits"
	// NeedsFlag makes kubectl drain refuse to start without a flag.
	NeedsFlag Hold = "NeedsFlag"
)
