package api

// Leftover is an object of ours that `cleanup` found. What it owns goes with it, and is not listed.
type Leftover struct {
	Object ObjectRef `json:"object"`
	What   string    `json:"what"`
	// Kept is why it stays, and empty for one that is removed.
	Kept string `json:"kept,omitempty"`
}
