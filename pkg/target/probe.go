package target

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Probe is a readiness probe that a load can imitate.
type Probe struct {
	PodPort int32
	// GRPC marks a health check of Service. The other fields are of an HTTP probe.
	GRPC    bool
	Service string
	Path    string
	TLS     bool
	Headers []corev1.HTTPHeader
}

// ReadinessProbes lists the HTTP and gRPC readiness probes of the pod, in the order of its containers.
func ReadinessProbes(pod *corev1.PodTemplateSpec) (probes []Probe) {
	for _, container := range pod.Spec.Containers {
		switch probe := container.ReadinessProbe; {
		case probe == nil:
		case probe.HTTPGet != nil:
			get := probe.HTTPGet
			probes = append(probes, Probe{
				PodPort: podPort(pod, get.Port), Path: cmp.Or(get.Path, "/"), TLS: get.Scheme == corev1.URISchemeHTTPS, Headers: get.HTTPHeaders,
			})
		case probe.GRPC != nil:
			probes = append(probes, Probe{PodPort: probe.GRPC.Port, GRPC: true, Service: ptr.Deref(probe.GRPC.Service, "")})
		}
	}
	return probes
}

// ChooseProbe returns the first readiness probe whose port a Service exposes, and that Service's port.
func ChooseProbe(services []corev1.Service, workload api.ObjectRef, pod *corev1.PodTemplateSpec, service string) (Probe, ServicePort, error) {
	probes := ReadinessProbes(pod)
	if len(probes) == 0 {
		return Probe{}, ServicePort{}, errors.New("no container has an HTTP or gRPC readiness probe; name a path in its place")
	}
	for _, probe := range probes {
		if port, err := ChoosePort(services, workload, pod, PortQuery{Service: service, PodPort: probe.PodPort}); err == nil && probe.PodPort != 0 {
			return probe, port, nil
		}
	}
	return Probe{}, ServicePort{}, fmt.Errorf("the readiness probe uses port %d of the pods, which no Service exposes; name a path in its place", probes[0].PodPort)
}
