package api

import "encoding/json"

// DryRun is what a validation would do. Only a server dry run knows the URL and the objects.
type DryRun struct {
	// Mode is client or server.
	Mode    string    `json:"mode"`
	Target  ObjectRef `json:"target"`
	Context string    `json:"context,omitempty"`
	// SLASeconds is absent when only traffic is judged.
	SLASeconds float64 `json:"slaSeconds,omitempty"`
	// Destination says in words how the URL is found.
	Destination string `json:"destination"`
	URL         string `json:"url,omitempty"`
	Protocol    string `json:"protocol"`
	// Load has no rate where that depends on the cluster, and its Seconds are the most that it can take.
	Load Load `json:"load"`
	// Description, Disruption and Schedule are in words.
	Description string `json:"description"`
	Disruption  string `json:"disruption,omitempty"`
	Schedule    string `json:"schedule,omitempty"`
	// Objects would be created.
	Objects []json.RawMessage `json:"objects,omitempty"`
}

// Detached is a validation that was left to the cluster. Its result has no verdict yet.
type Detached struct {
	// Runner is the Job or CronJob that runs it.
	Runner ObjectRef `json:"runner"`
	// Report is the command that fetches the result, and Stop the one that ends it.
	Report string `json:"report"`
	Stop   string `json:"stop"`
}
