package record

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Workload is the target's state after a change.
type Workload struct {
	Replicas int32 `json:"replicas"`
	// Writer is the field manager of the count, where that is known.
	Writer string `json:"writer,omitempty"`
	// Template is a digest of the pod template.
	Template string `json:"template,omitempty"`
	Deleted  bool   `json:"deleted,omitempty"`
}

// EarlierLoad says when the load of an earlier run on the target ended, which is before zero.
type EarlierLoad struct {
	Ended time.Duration `json:"ended"`
}

// Autoscaler is the HPA's state after a change.
type Autoscaler struct {
	Object api.ObjectRef `json:"object"`
	// Settings is the object that it is configured by: itself, or KEDA's ScaledObject.
	Settings api.ObjectRef `json:"settings"`
	// Spec is a digest of its spec.
	Spec      string  `json:"spec"`
	Deleted   bool    `json:"deleted,omitempty"`
	Min       int32   `json:"min"`
	Max       int32   `json:"max"`
	Tolerance float64 `json:"tolerance"`
	// NeverScalesDown means that its behaviour turns scaling down off.
	NeverScalesDown bool `json:"neverScalesDown,omitempty"`
	// Targets are its CPU and memory metrics; OtherMetrics says that it has more.
	Targets      []ResourceTarget `json:"targets,omitempty"`
	OtherMetrics bool             `json:"otherMetrics,omitempty"`

	Desired int32 `json:"desired"`
	// LastScale moves whenever it has set the count.
	LastScale  time.Time   `json:"lastScale,omitzero"`
	Readings   []Reading   `json:"readings,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
}

// ResourceTarget is what the HPA aims for in each pod, in cores or bytes.
type ResourceTarget struct {
	Resource  string  `json:"resource"`
	Container string  `json:"container,omitempty"`
	PerPod    float64 `json:"perPod"`
	// Utilization is PerPod in percent of the request, if the HPA states it so.
	Utilization int32 `json:"utilization,omitempty"`
	// Limit is zero if there is none.
	Limit float64 `json:"limit,omitempty"`
}

// Reading is one metric against its target.
type Reading struct {
	Name    string  `json:"name"`
	Current string  `json:"current"`
	Target  string  `json:"target"`
	Ratio   float64 `json:"ratio"`
}

// Condition is one of the HPA's conditions.
type Condition struct {
	Type    string `json:"type"`
	True    bool   `json:"true"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// Pod is the state of one of the target's pods after a change.
type Pod struct {
	Name            string `json:"name"`
	UID             string `json:"uid"`
	Scheduled       bool   `json:"scheduled,omitempty"`
	Started         bool   `json:"started,omitempty"`
	Ready           bool   `json:"ready,omitempty"`
	ContainersReady bool   `json:"containersReady,omitempty"`
	// ReadySince is the API's whole-second time, for a pod that was Ready before the watch began.
	ReadySince time.Duration `json:"readySince,omitempty"`
	// Leaving covers a pod that is terminating, has ended or is gone.
	Leaving bool `json:"leaving,omitempty"`
	// Exited means that none of its containers runs any more.
	Exited bool `json:"exited,omitempty"`
	// ProbePeriod is that of its slowest readiness probe.
	ProbePeriod time.Duration `json:"probePeriod,omitempty"`
	// Waiting and Detail are the scheduler's or the kubelet's reason and message.
	Waiting  string   `json:"waiting,omitempty"`
	Detail   string   `json:"detail,omitempty"`
	Requests []Amount `json:"requests,omitempty"`
}

// Endpoints is one of the Service's EndpointSlices after a change.
type Endpoints struct {
	Slice string `json:"slice"`
	// Ready holds the names of pods.
	Ready []string `json:"ready,omitempty"`
}

// Usage holds the readings of the metrics API that are new since the last such event.
// The first one may be empty, and then only shows that the API answers.
type Usage struct {
	Pods []PodUsage `json:"pods"`
}

// PodUsage is a pod's mean CPU use from Begin to End, and its memory at End.
type PodUsage struct {
	Pod        string           `json:"pod"`
	Begin      time.Duration    `json:"begin"`
	End        time.Duration    `json:"end"`
	Containers []ContainerUsage `json:"containers"`
}

// ContainerUsage is in cores and bytes.
type ContainerUsage struct {
	Name   string  `json:"name"`
	CPU    float64 `json:"cpu"`
	Memory float64 `json:"memory"`
}

// Notice is a Kubernetes Event about the workload, its HPA or its pods.
type Notice struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Gap opens or closes a time during which one source showed nothing.
type Gap struct {
	Source string `json:"source"`
	// Since is when the source was last known to work.
	Since time.Duration `json:"since"`
	Open  bool          `json:"open,omitempty"`
	// Slept is time that passed while the recording's clock stood still.
	Slept time.Duration `json:"slept,omitempty"`
}

func (*Workload) kind() string    { return "workload" }
func (*EarlierLoad) kind() string { return "earlierLoad" }
func (*Autoscaler) kind() string  { return "autoscaler" }
func (*Pod) kind() string         { return "pod" }
func (*Endpoints) kind() string   { return "endpoints" }
func (*Usage) kind() string       { return "usage" }
func (*Notice) kind() string      { return "notice" }
func (*Gap) kind() string         { return "gap" }
