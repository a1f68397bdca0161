// Package scalevalidation holds the ScaleValidation resource: its types, their checks, and the CRD made from them.
//
// The struct tags are the schema. `doc` describes a field, `enum` lists its values, `min` is its least,
// and a field that is never omitted is required.
package scalevalidation

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The identity of the resource.
const (
	Group    = "validation.scale-sentry.ek.co"
	Version  = "v1beta1"
	Alpha    = "v1alpha1"
	Kind     = "ScaleValidation"
	Resource = "scalevalidations"
)

// ScaleValidation asks whether one workload scales in time.
type ScaleValidation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              Spec   `json:"spec" doc:"What to run."`
	Status            Status `json:"status,omitzero" doc:"The latest run, and the results before it."`
}

// Spec is what to run.
type Spec struct {
	TargetRef     TargetRef        `json:"targetRef" doc:"The workload, in the same namespace. It needs a scale subresource with a selector."`
	SLA           metav1.Duration  `json:"sla,omitzero" doc:"How long the scale-up may take, until its pods are Ready. Required unless trafficOnly or load.plan."`
	TrafficOnly   bool             `json:"trafficOnly,omitempty" doc:"Judge the traffic alone, with no scale-up to wait for."`
	MaxP99        metav1.Duration  `json:"maxP99,omitzero" doc:"Fail if the 99th percentile of latency is above this."`
	KeepGoing     bool             `json:"keepGoing,omitempty" doc:"Do not stop when 10% of requests have failed for 10 s."`
	SettleTimeout *metav1.Duration `json:"settleTimeout,omitempty" doc:"How long to wait for a workload that is still scaling. The default is 10m, and 0s starts at once."`
	Target        Target           `json:"target,omitzero" doc:"Where the requests go."`
	Load          Load             `json:"load,omitzero" doc:"What is sent, and when."`
	Disruption    Disruption       `json:"disruption,omitzero" doc:"The deletion of a pod under load."`
	Schedule      string           `json:"schedule,omitempty" doc:"Five-field cron, a descriptor such as @daily, or @every DURATION."`
	TimeZone      string           `json:"timeZone,omitempty" doc:"IANA time zone of the schedule. The default is UTC."`
	Suspend       bool             `json:"suspend,omitempty" doc:"Start no scheduled run, and none after an edit."`
}

// TargetRef names the workload.
type TargetRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// The values of Target.Mode.
const (
	ServiceDefault    = "ServiceDefault"
	AutoDiscoverProbe = "AutoDiscoverProbe"
	CustomPath        = "CustomPath"
)

// GRPC is that value of Target.Protocol.
const GRPC = "GRPC"

// Target is where the requests go.
type Target struct {
	Mode        string              `json:"mode,omitempty" enum:"ServiceDefault,AutoDiscoverProbe,CustomPath" doc:"Request /, what the readiness probe requests, or customPath."`
	Port        *intstr.IntOrString `json:"port,omitempty" doc:"Port of the Service or of the pods behind it, by number or name."`
	Service     string              `json:"service,omitempty" doc:"Service to load, where several select the pods."`
	CustomPath  string              `json:"customPath,omitempty" doc:"Path and query, for the CustomPath mode."`
	NetworkPath string              `json:"networkPath,omitempty" enum:"ClusterIP,Ingress,Gateway" doc:"The way to the Service."`
	Host        string              `json:"host,omitempty" doc:"Host to request, in place of the one that is found."`
	Scheme      string              `json:"scheme,omitempty" enum:"http,https" doc:"The default follows tls and the port."`
	Protocol    string              `json:"protocol,omitempty" enum:"HTTP1,HTTP2,GRPC,HTTP3" doc:"What to speak to the target."`
	Timeout     metav1.Duration     `json:"timeout,omitzero" doc:"How long a request may take. The default is 5s."`
	GRPC        GRPCOptions         `json:"grpc,omitzero" doc:"Applies to the GRPC protocol."`
	TLS         *TLS                `json:"tls,omitempty" doc:"Selects https."`
}

// GRPCOptions apply to the GRPC protocol.
type GRPCOptions struct {
	Service     string `json:"service,omitempty" doc:"Service that the health check asks about. Empty asks about the whole server."`
	Descriptors []byte `json:"descriptors,omitempty" doc:"Descriptor set that defines the requests' methods. The default is to ask by reflection."`
}

// TLS selects https.
type TLS struct {
	InsecureSkipVerify bool     `json:"insecureSkipVerify,omitempty" doc:"Do not verify the target's certificate."`
	CABundle           CABundle `json:"caBundle,omitzero" doc:"Roots to trust, in place of the system's."`
	ServerName         string   `json:"serverName,omitempty" doc:"Server name to send and verify."`
	ClientCert         Text     `json:"clientCert,omitzero" doc:"PEM certificate to show the target."`
	ClientKey          Text     `json:"clientKey,omitzero" doc:"PEM key of that certificate, unless clientCert holds it."`
}

// CABundle has one of its fields.
type CABundle struct {
	ConfigMapRef KeyRef `json:"configMapRef,omitzero" doc:"PEM roots in a ConfigMap of the same namespace."`
	PEM          string `json:"pem,omitempty" doc:"The roots themselves."`
}

// KeyRef names one entry of a ConfigMap or Secret.
type KeyRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// Text is written out, or read from a Secret before each run.
type Text struct {
	Value        string `json:"value,omitempty"`
	SecretKeyRef KeyRef `json:"secretKeyRef,omitzero" doc:"Takes the value from a Secret of the same namespace."`
}

// Load is what is sent, and when.
type Load struct {
	BaseRPS           *float64        `json:"baseRps,omitempty" doc:"Requests a second: the rate of the warm-up, and where a pattern starts. Required unless calibrate, plan or trafficOnly."`
	Calibrate         bool            `json:"calibrate,omitempty" doc:"Find a rate that makes the HPA act, in place of baseRps."`
	MaxRPS            *float64        `json:"maxRps,omitempty" doc:"Highest rate that calibration may choose. The default is 2000."`
	Recalibrate       bool            `json:"recalibrate,omitempty" doc:"Find the rate anew, though an earlier run stored one."`
	Plan              *Plan           `json:"plan,omitempty" doc:"A named plan or a trace, in place of the rate and the profile."`
	Generators        int             `json:"generators,omitempty" min:"0" doc:"How many pods share the load. 0 chooses by its peak rate."`
	Duration          metav1.Duration `json:"duration,omitzero" doc:"Length after the warm-up. By default a flat load ends once the scale-up has settled, and a shaped one lasts for the SLA."`
	WarmupDuration    metav1.Duration `json:"warmupDuration,omitzero" doc:"How long to send requests that do not count, before the load."`
	Profile           Profile         `json:"profile,omitzero" doc:"How the rate moves."`
	Concurrency       int             `json:"concurrency,omitempty" min:"0" doc:"Most requests in flight. 0 allows as many as the rate needs."`
	ConcurrencyFactor *int32          `json:"concurrencyFactor,omitempty" doc:"Does nothing."`
	Connections       int             `json:"connections,omitempty" min:"0" doc:"Exact number of connections. 0 opens as many as the rate needs."`
	Renew             string          `json:"renew,omitempty" enum:"staggered,never,per-request" doc:"When connections are replaced."`
	RenewAfter        metav1.Duration `json:"renewAfter,omitzero" doc:"Mean life of a connection under staggered renewal."`
	TLSSessionReuse   *bool           `json:"tlsSessionReuse,omitempty" doc:"Resume TLS sessions on new connections. The default is true."`
	Headers           []Header        `json:"headers,omitempty" doc:"Sent with every request that has no header of the same name."`
	Requests          []Request       `json:"requests,omitempty" doc:"The weighted mix. The default is one GET, or the gRPC health check."`
}

// Profile is how the rate moves.
type Profile struct {
	Pattern      string          `json:"pattern,omitempty" enum:"Constant,Poisson,Ramp,Step,Spike" doc:"Fields of other patterns do nothing."`
	Seed         *uint64         `json:"seed,omitempty" min:"0" doc:"Poisson: the same seed gives the same arrivals."`
	EndRPS       float64         `json:"endRps,omitempty" doc:"Ramp: the rate at the end."`
	RampDuration metav1.Duration `json:"rampDuration,omitzero" doc:"Ramp: its length, which may outlast the SLA."`
	StepRPS      float64         `json:"stepRps,omitempty" doc:"Step: the rate that each step adds."`
	StepDuration metav1.Duration `json:"stepDuration,omitzero" doc:"Step: how long each lasts."`
	Spikes       []Spike         `json:"spikes,omitempty" doc:"Spike: in order, and not overlapping."`
}

// Spike holds the rate at RPS for a while.
type Spike struct {
	At       metav1.Duration `json:"at" doc:"Counts from the end of the warm-up."`
	Duration metav1.Duration `json:"duration"`
	RPS      float64         `json:"rps" doc:"Above baseRps."`
}

// Header is one request header.
type Header struct {
	Name string `json:"name"`
	Text `json:",inline"`
}

// Request is one entry of the mix.
type Request struct {
	Weight     *float64 `json:"weight,omitempty" min:"0" doc:"Share of the mix. The default is 1, and 0 leaves the request out."`
	Method     string   `json:"method,omitempty" doc:"HTTP method, or gRPC package.Service/Method. The default is GET, or POST with a body."`
	Path       string   `json:"path,omitempty" doc:"Replaces the target's path."`
	Headers    []Header `json:"headers,omitempty"`
	Body       string   `json:"body,omitempty" doc:"For gRPC, the message as JSON."`
	BinaryBody []byte   `json:"binaryBody,omitempty" doc:"A body that is not text."`
}

// Disruption deletes one healthy pod.
type Disruption struct {
	InjectPodDeletion   bool            `json:"injectPodDeletion,omitempty" doc:"Delete one healthy pod under load."`
	MinReplicasForChaos int32           `json:"minReplicasForChaos,omitempty" min:"2" doc:"Skip the deletion with fewer healthy pods. The default is 2."`
	TriggerDelay        metav1.Duration `json:"triggerDelay,omitzero" doc:"How long after the peak load begins."`
}
