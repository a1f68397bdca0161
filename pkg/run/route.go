package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// A Service picks a pod for each connection, so the generator keeps several for each pod that there can be.
const (
	connectionsPerPod    = 4
	leastConnections     = 16
	mostSpareConnections = 512
)

// router works out the URL of a load from a Destination.
type router struct {
	*validation
	Destination
	spec load.Spec
	port target.ServicePort
	// dialPort is the port that the user gave, where that is a number; foreign says that the Service has none such.
	dialPort int32
	foreign  bool
	via      *api.ObjectRef
}

// findRoute completes the load's spec with the way to the workload.
func (v *validation) findRoute(ctx context.Context) error {
	r := &router{validation: v, Destination: v.Destination, spec: v.Spec}
	r.spec.Requests = slices.Clone(r.spec.Requests)
	caErr, err := r.readCABundle(ctx), r.resolve(ctx)
	if err != nil && !apierrors.IsForbidden(err) {
		err = refuse(api.Error, "The URL to load could not be worked out.", v.finding(TargetURLUnresolved, err.Error(), ""))
	}
	if err := allAtOnce(caErr, err); err != nil {
		return err
	}

	pods := v.workload.Replicas
	if v.hpa != nil {
		pods = v.hpa.Spec.MaxReplicas
	}
	if v.Spec = r.spec; v.Spec.Connections == 0 {
		v.Spec.MinConnections = min(max(leastConnections, connectionsPerPod*int(pods)), mostSpareConnections)
	}
	if err := v.Spec.Validate(); err != nil {
		return err
	}
	v.route, v.service = r.describe(), r.port.Service
	v.Add(v.route)
	return nil
}

func (r *router) resolve(ctx context.Context) error {
	if host, port, err := net.SplitHostPort(r.Host); err == nil {
		r.Host, r.dialPort, r.foreign = host, portNumber(port), true
	} else {
		r.dialPort = portNumber(r.Port.Port)
	}
	if tls := r.spec.TLS; r.Scheme == "" && (tls.Insecure || r.CABundle != nil || len(tls.CA)+len(tls.Cert) > 0 || tls.ServerName != "" || r.spec.Protocol == load.HTTP3) {
		r.Scheme = "https"
	}
	if err := r.findPort(ctx); err != nil {
		return err
	}
	if r.throughEdge() {
		return r.resolveEdge(ctx)
	}

	if r.Scheme == "" && r.port.TLS() && !r.foreign {
		r.Scheme = "https"
	}
	switch {
	case r.Host != "" && (r.foreign || r.dialPort != 0 && !r.FromProbe):
		r.setURL(net.JoinHostPort(r.Host, strconv.Itoa(int(r.dialPort))), "")
	case r.Host != "":
		r.setURL(net.JoinHostPort(r.Host, strconv.Itoa(int(r.port.Port.Port))), "")
	default:
		r.setURL(r.port.Host(r.Scheme == "https"), r.port.Address())
	}
	return nil
}

func (r *router) throughEdge() bool {
	return r.NetworkPath == api.Ingress || r.NetworkPath == api.Gateway
}

func (r *router) setURL(authority, dial string) {
	r.spec.URL = fmt.Sprintf("%s://%s/%s", cmp.Or(r.Scheme, "http"), authority, strings.TrimPrefix(r.Path, "/"))
	r.spec.Address = dial
}

func (r *router) findPort(ctx context.Context) error {
	services, err := r.workload.Services(ctx)
	if err != nil {
		return err
	}
	query := r.Port
	query.GRPC = r.spec.Protocol == load.GRPC
	if r.spec.Protocol == load.HTTP3 && r.Host == "" && !r.throughEdge() { // An edge speaks TCP to the Service.
		query.Protocol = corev1.ProtocolUDP
	}
	if r.FromProbe {
		var probe target.Probe
		if probe, r.port, err = target.ChooseProbe(services, r.Target.ObjectRef, r.sample, query.Service); err == nil {
			r.imitate(probe)
		}
		return err
	}
	r.port, err = target.ChoosePort(services, r.Target.ObjectRef, r.sample, query)
	if err != nil && r.dialPort != 0 && (r.Host != "" || r.throughEdge()) {
		query.Port, r.foreign = "", true // The port is the edge's, or the other host's.
		r.port, err = target.ChoosePort(services, r.Target.ObjectRef, r.sample, query)
	}
	return err
}

// imitate takes from a probe what the user has not said.
func (r *router) imitate(probe target.Probe) {
	if probe.GRPC {
		r.spec.Protocol = load.GRPC
		r.spec.GRPC.HealthService = cmp.Or(r.spec.GRPC.HealthService, probe.Service)
		return
	}
	r.Path = cmp.Or(r.Path, probe.Path)
	for _, header := range probe.Headers {
		r.addHeaders(load.Header{Name: header.Name, Value: header.Value})
	}
	if probe.TLS && r.Scheme == "" && !r.throughEdge() {
		r.Scheme = "https"
	}
}

// addHeaders gives each request the headers that it has not got.
func (r *router) addHeaders(headers ...load.Header) {
	if len(r.spec.Requests) == 0 {
		r.spec.Requests = []load.Request{{}}
	}
	for _, header := range headers {
		for i, request := range r.spec.Requests {
			if _, own := request.Header(header.Name); !own {
				r.spec.Requests[i].Headers = append(slices.Clip(request.Headers), header)
			}
		}
	}
}

func (r *router) readCABundle(ctx context.Context) error {
	if r.CABundle == nil {
		return nil
	}
	configMap, err := r.cluster.Typed.CoreV1().ConfigMaps(r.Target.Namespace).Get(ctx, r.CABundle.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("read the CA bundle: %w", err)
	case strings.TrimSpace(configMap.Data[r.CABundle.Key]) == "":
		err = errors.New("the ConfigMap has nothing under that key")
	default:
		r.spec.TLS.CA = []byte(strings.TrimPrefix(configMap.Data[r.CABundle.Key], "\ufeff"))
		if _, err = (load.TLS{CA: r.spec.TLS.CA}).Config(); err == nil {
			return nil
		}
	}
	ref := api.ObjectRef{Kind: "ConfigMap", Namespace: r.Target.Namespace, Name: r.CABundle.Name}
	return refuse(api.Error, "The CA bundle cannot be read.", api.Finding{
		Code: TLSCABundleMissing, Object: ref.String(), Message: fmt.Sprintf("Key %s should hold PEM certificates, but %v.", r.CABundle.Key, err),
		Fix: shellescape.QuoteCommand([]string{"kubectl", "create", "configmap", ref.Name, "-n", ref.Namespace, "--from-file=" + r.CABundle.Key + "=ca.pem"}),
	})
}

func (r *router) describe() *record.Route {
	route := routeOf(r.spec)
	route.Service, route.Via, route.TargetPort = new(r.port.Ref()), r.via, r.port.Port.TargetPort.String()
	if r.port.PodPort != 0 {
		route.TargetPort = strconv.Itoa(int(r.port.PodPort))
	}
	if route.Direct = !r.throughEdge() && r.Host == ""; r.throughEdge() {
		route.Dial = r.spec.Address
	}
	route.ClientAffinity, route.NodeLocal = r.port.Service.Spec.SessionAffinity == corev1.ServiceAffinityClientIP, r.port.NodeLocal()
	for _, probe := range slices.Backward(target.ReadinessProbes(r.sample)) {
		route.ProbePath, _, _ = strings.Cut(probe.Path, "?")
	}
	return route
}

// portNumber is zero for a name.
func portNumber(text string) int32 {
	number, _ := strconv.ParseUint(text, 10, 16)
	return int32(number)
}
