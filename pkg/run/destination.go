package run

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// DefaultMinReplicasForChaos is how many healthy pods a workload needs before one is deleted.
const DefaultMinReplicasForChaos = 2

// Destination says how the URL of a workload is found. Its zero value is / on the workload's Service.
type Destination struct {
	// Path may have a query. Scheme is http or https; empty follows the port and the TLS options.
	Path, Scheme string
	// Port picks the Service and its port. With an edge or a Host, it may be the port to dial there.
	Port target.PortQuery
	// FromProbe takes the scheme, port, path and protocol from the pods' readiness probe.
	FromProbe bool
	// NetworkPath is empty for ClusterIP.
	NetworkPath api.NetworkPath
	// Host replaces the host that would be found.
	Host string
	// CABundle names PEM roots in a ConfigMap of the workload's namespace.
	CABundle *corev1.ConfigMapKeySelector
}

// Disruption deletes one healthy pod during the load.
type Disruption struct {
	// After counts from when the peak load begins.
	After time.Duration
	// MinReplicas is the least number of healthy pods at which one is deleted.
	MinReplicas int32
}
