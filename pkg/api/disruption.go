package api

// Disruption is the deletion of a pod under load, and what clients saw of it.
type Disruption struct {
	// Pod is empty if the deletion was skipped, and Skipped then says why.
	Pod     string `json:"pod,omitempty"`
	Skipped string `json:"skipped,omitempty"`
	// AtSeconds counts from the first request; the other times count from the deletion.
	AtSeconds              float64  `json:"atSeconds"`
	EndpointRemovedSeconds *float64 `json:"endpointRemovedSeconds,omitempty"`
	ExitedSeconds          *float64 `json:"exitedSeconds,omitempty"`
	// Failed counts the requests that failed while the pod went.
	Failed int64 `json:"failed"`
}
