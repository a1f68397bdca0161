package api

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
