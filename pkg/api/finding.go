package api

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Info     Severity = "Info"
	Warning  Severity = "Warning"
	Critical Severity = "Critical"
)

// Code identifies a kind of finding. Codes are public, and each has an entry in the docs.
type Code string

// The codes that more than one command reports. The others are declared beside their rules.
const (
	NotChecked              Code = "NotChecked"
	AccessDenied            Code = "AccessDenied"
	NoAutoscaler            Code = "NoAutoscaler"
	MissingResourceRequests Code = "MissingResourceRequests"
	HPAAmbiguous            Code = "HPAAmbiguous"
	MetricsUnavailable      Code = "MetricsUnavailable"
	HPAAtMaxReplicas        Code = "HPAAtMaxReplicas"
	HPAPolicyLimited        Code = "HPAPolicyLimited"
	QuotaExceeded           Code = "QuotaExceeded"
)

// Finding is one thing that a command saw.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Object is Kind/namespace/name.
	Object string `json:"object,omitempty"`
	// Message gives the numbers that the finding rests on.
	Message string `json:"message"`
	// Fix is something to paste.
	Fix string `json:"fix,omitempty"`
	// File and Line say where the object begins, when it was read from a file.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// ObjectRef names a Kubernetes object.
type ObjectRef struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// String is the form that Finding.Object takes.
func (r ObjectRef) String() string {
	if r.Namespace == "" {
		return r.Kind + "/" + r.Name
	}
	return r.Kind + "/" + r.Namespace + "/" + r.Name
}
