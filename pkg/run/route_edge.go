package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/edge"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

const healthCheckPath = "/grpc.health.v1.Health/Check"

// resolveEdge dials the edge in front of the Service, and asks it for the host and path of the route.
func (r *router) resolveEdge(ctx context.Context) error {
	backend := edge.Backend{Service: r.port.Ref(), Port: r.port.Port}
	var rules []edge.Rule
	var err error
	if r.NetworkPath == api.Ingress {
		rules, err = edge.ListIngressRules(ctx, r.cluster, backend)
	} else {
		rules, err = edge.ListGatewayRules(ctx, r.cluster, backend, r.spec.Protocol == load.GRPC)
	}
	if err != nil && r.Host == "" {
		return err
	}

	way, err := edge.Choose(rules, edge.Want{Host: r.Host, Paths: r.requestPaths(), Scheme: r.Scheme, Port: r.dialPort, PortIsHint: !r.foreign})
	switch {
	case errors.Is(err, edge.ErrNoRoute) && r.Host != "":
		// The edge may be configured by other means, or its routes hidden from us: the user's word is all there is.
		authority := r.Host
		if r.dialPort != 0 {
			authority = net.JoinHostPort(r.Host, strconv.Itoa(int(r.dialPort)))
		}
		r.setURL(authority, "")
		return nil
	case errors.Is(err, edge.ErrNoRoute):
		return fmt.Errorf("no %s route in the namespace leads to port %d of Service %s; name the edge as the host if it is set up otherwise",
			r.NetworkPath, backend.Port.Port, backend.Service.Name)
	case err != nil:
		return err
	}
	if r.Scheme = "http"; way.TLS {
		r.Scheme = "https"
	}
	if !r.hasPath() && r.spec.Protocol != load.GRPC {
		r.Path = way.Path
	}
	r.addHeaders(way.Headers...)
	r.setURL(way.Authority, way.Dial)
	r.via = &way.Route
	return nil
}

// hasPath is false for /, which asks for no more than the Service's default.
func (r *router) hasPath() bool { return r.Path != "" && r.Path != "/" }

// requestPaths is empty when the route may choose the path.
func (r *router) requestPaths() (paths []string) {
	requests := r.spec.Requests
	if len(requests) == 0 {
		requests = []load.Request{{}}
	}
	for _, request := range requests {
		path, _, _ := strings.Cut(cmp.Or(request.Path, r.Path), "?")
		switch service, method, named := request.GRPCMethod(); {
		case r.spec.Protocol == load.GRPC && named:
			paths = append(paths, "/"+service+"/"+method)
		case r.spec.Protocol == load.GRPC:
			paths = append(paths, healthCheckPath)
		case request.Path != "" || r.hasPath():
			paths = append(paths, "/"+strings.TrimPrefix(path, "/"))
		}
	}
	return paths
}
