package api

// History is the stored results of a workload or a ScaleValidation, newest first.
type History struct {
	FormatVersion int          `json:"formatVersion"`
	Of            ObjectRef    `json:"of"`
	Results       []PastResult `json:"results"`
	Notes         []string     `json:"notes,omitempty"`
}

// PastResult is one entry of a History.
type PastResult struct {
	Summary
	// FailedPercent is there even where the counts were not kept.
	FailedPercent *float64 `json:"failedPercent,omitempty"`
	// Validation is the ScaleValidation in whose status the result is.
	Validation string `json:"validation,omitempty"`
}

// NewHistory has no results yet.
func NewHistory(of ObjectRef) *History {
	return &History{FormatVersion: FormatVersion, Of: of, Results: []PastResult{}}
}

// PastResultOf works out what a summary leaves to be worked out.
func PastResultOf(summary Summary) PastResult {
	result := PastResult{Summary: summary}
	if summary.Sent > 0 {
		result.FailedPercent = new(100 * float64(summary.Failed) / float64(summary.Sent))
	}
	return result
}
