package run

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// A Service picks a pod for each connection, so the generator keeps several for each pod that there can be.
const (
	connectionsPerPod    = 4
	leastConnections     = 16
	mostSpareConnections = 512
)

// findRoute completes the load's spec with the way to the workload.
func (v *validation) findRoute(ctx context.Context) error {
	query := v.Port
	query.GRPC = v.Spec.Protocol == load.GRPC
	port, err := v.workload.FindPort(ctx, v.sample, query)
	if apierrors.ReasonForError(err) != "" {
		return err
	}
	if err != nil {
		return refuse(api.Error, "There is no one way to the workload's pods.", v.finding(TargetURLUnresolved, err.Error(), ""))
	}

	scheme := "http"
	if tls := v.Spec.TLS; port.TLS() || tls.Insecure || len(tls.CA) > 0 || len(tls.Cert) > 0 || tls.ServerName != "" || v.Spec.Protocol == load.HTTP3 {
		scheme = "https"
	}
	v.Spec.URL = fmt.Sprintf("%s://%s/%s", cmp.Or(v.Scheme, scheme), port.Host(), strings.TrimPrefix(v.Path, "/"))
	v.Spec.Address = port.Address()
	pods := v.workload.Replicas
	if v.hpa != nil {
		pods = v.hpa.Spec.MaxReplicas
	}
	if v.Spec.Connections == 0 {
		v.Spec.MinConnections = min(max(leastConnections, connectionsPerPod*int(pods)), mostSpareConnections)
	}
	if err := v.Spec.Validate(); err != nil {
		return err
	}

	v.route = routeOf(v.Spec)
	v.route.Service, v.route.TargetPort = new(port.Ref()), port.Port.TargetPort.String()
	if port.PodPort != 0 {
		v.route.TargetPort = strconv.Itoa(int(port.PodPort))
	}
	v.route.ClientAffinity, v.route.NodeLocal = port.Service.Spec.SessionAffinity == corev1.ServiceAffinityClientIP, port.NodeLocal()
	if probe := target.ReadinessProbe(v.sample); probe != nil {
		v.route.ProbePath, _, _ = strings.Cut(probe.Path, "?")
	}
	v.Add(v.route)
	return nil
}
