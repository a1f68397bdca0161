package analyze

import "github.com/scale-sentry/kubectl-scale-sentry/pkg/api"

// The findings that come from a recording.
const (
	HPAScaleLatency   api.Code = "HPAScaleLatency"
	HPANoReaction     api.Code = "HPANoReaction"
	HPAScalingLimited api.Code = "HPAScalingLimited"
	HPAUnableToScale  api.Code = "HPAUnableToScale"
	PodsPending       api.Code = "PodsPending"
	SlowImagePull     api.Code = "SlowImagePull"
	SlowReadiness     api.Code = "SlowReadiness"
	NewPodsIdle       api.Code = "NewPodsIdle"
	LoadTooLight      api.Code = "LoadTooLight"
	LoadTooShort      api.Code = "LoadTooShort"
	GeneratorLimited  api.Code = "GeneratorLimited"
	ObservationGap    api.Code = "ObservationGap"
	TargetChanged     api.Code = "TargetChanged"
	TargetNotReady    api.Code = "TargetNotReady"
	TargetNotSteady   api.Code = "TargetNotSteady"
	OtherWriter       api.Code = "ReplicasSetByOther"
	TrafficFailed     api.Code = "TrafficFailed"
	LatencyExceeded   api.Code = "LatencyExceeded"
	TrialFailed       api.Code = "TrialFailed"
	TrialRedirected   api.Code = "TrialRedirected"
	RateRequired      api.Code = "RateRequired"
)
