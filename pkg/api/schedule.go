package api

import "time"

// Schedule is a validation that a CronJob runs.
type Schedule struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	CronJob   string `json:"cronJob"`
	// Stored says that each run reads the ScaleValidation of this name.
	Stored    bool   `json:"stored"`
	Target    string `json:"target"`
	Schedule  string `json:"schedule"`
	TimeZone  string `json:"timeZone"`
	Suspended bool   `json:"suspended"`
	Running   bool   `json:"running"`
	// LastVerdict is that of the latest run that left a report.
	LastVerdict Verdict   `json:"lastVerdict,omitempty"`
	LastRunTime time.Time `json:"lastRunTime,omitzero"`
	NextRunTime time.Time `json:"nextRunTime,omitzero"`
}

// Schedules is the document that lists them.
type Schedules struct {
	FormatVersion int        `json:"formatVersion"`
	Schedules     []Schedule `json:"schedules"`
}
