package edge

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// GatewayGroup is the API group of Gateways and their routes.
const GatewayGroup = gatewayv1.GroupName

// route is what an HTTPRoute and a GRPCRoute have in common.
type route struct {
	ref     api.ObjectRef
	parents []gatewayv1.ParentReference
	hosts   []gatewayv1.Hostname
	status  gatewayv1.RouteStatus
	// matches have their path, headers and Ours set.
	matches []Rule
}

func gatewayResource(name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: GatewayGroup, Version: "v1", Resource: name}
}

// ListGatewayRules reads the routes in the backend's namespace, and their Gateways. gRPC may go by either kind of route.
func ListGatewayRules(ctx context.Context, cluster *kube.Cluster, backend Backend, grpc bool) ([]Rule, error) {
	var routes []route
	var httpRoutes gatewayv1.HTTPRouteList
	if err := listInto(ctx, cluster, backend, "httproutes", &httpRoutes); err != nil {
		return nil, err
	}
	if grpc {
		var grpcRoutes gatewayv1.GRPCRouteList
		if err := listInto(ctx, cluster, backend, "grpcroutes", &grpcRoutes); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		for _, each := range grpcRoutes.Items {
			routes = append(routes, fromGRPCRoute(each, backend))
		}
	}
	for _, each := range httpRoutes.Items {
		routes = append(routes, fromHTTPRoute(each, backend))
	}

	var rules []Rule
	gateways := map[api.ObjectRef]*gatewayv1.Gateway{}
	for _, r := range routes {
		for _, parent := range r.parents {
			if ptr.Deref(parent.Kind, "Gateway") != "Gateway" || r.refusedBy(parent) {
				continue
			}
			ref := api.ObjectRef{Namespace: string(ptr.Deref(parent.Namespace, gatewayv1.Namespace(r.ref.Namespace))), Name: string(parent.Name)}
			if gateways[ref] == nil {
				gateways[ref] = getGateway(ctx, cluster, ref)
			}
			rules = append(rules, r.rulesOn(parent, gateways[ref])...)
		}
	}
	return rules, nil
}

func listInto(ctx context.Context, cluster *kube.Cluster, backend Backend, resource string, into runtime.Object) error {
	list, err := cluster.Dynamic.Resource(gatewayResource(resource)).Namespace(backend.Service.Namespace).List(ctx, metav1.ListOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), into)
	}
	if err != nil {
		return fmt.Errorf("list %s.%s: %w", resource, GatewayGroup, err)
	}
	return nil
}

// getGateway stands in a Gateway with no address for one that cannot be read, as a shared one often cannot:
// its routes still give the Host and path for an edge that the user names.
func getGateway(ctx context.Context, cluster *kube.Cluster, ref api.ObjectRef) *gatewayv1.Gateway {
	gateway := &gatewayv1.Gateway{}
	object, err := cluster.Dynamic.Resource(gatewayResource("gateways")).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, gateway) != nil {
		gateway.Spec.Listeners = []gatewayv1.Listener{{Protocol: gatewayv1.HTTPProtocolType, Port: defaultPort(false)}}
	}
	return gateway
}

func (r route) refusedBy(parent gatewayv1.ParentReference) bool {
	return slices.ContainsFunc(r.status.Parents, func(status gatewayv1.RouteParentStatus) bool {
		return status.ParentRef.Name == parent.Name && ptr.Equal(status.ParentRef.SectionName, parent.SectionName) &&
			meta.IsStatusConditionFalse(status.Conditions, string(gatewayv1.RouteConditionAccepted))
	})
}

func (r route) rulesOn(parent gatewayv1.ParentReference, gateway *gatewayv1.Gateway) (rules []Rule) {
	for _, listener := range gateway.Spec.Listeners {
		named := listener.Name == "" || ptr.Deref(parent.SectionName, listener.Name) == listener.Name && ptr.Deref(parent.Port, listener.Port) == listener.Port
		if !named || listener.Protocol != gatewayv1.HTTPProtocolType && listener.Protocol != gatewayv1.HTTPSProtocolType {
			continue
		}
		for _, host := range sharedHosts(r.hosts, string(ptr.Deref(listener.Hostname, ""))) {
			for _, rule := range r.matches {
				rule.Route, rule.Host, rule.Port, rule.TLS = r.ref, host, listener.Port, listener.Protocol == gatewayv1.HTTPSProtocolType
				if addresses := gateway.Status.Addresses; len(addresses) > 0 {
					rule.Address = addresses[0].Value
				}
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// sharedHosts is the narrower of the route's and the listener's names, where they overlap.
func sharedHosts(routeHosts []gatewayv1.Hostname, listener string) (hosts []string) {
	if len(routeHosts) == 0 {
		return []string{listener}
	}
	for _, host := range routeHosts {
		if servesHost(listener, string(host)) {
			hosts = append(hosts, string(host))
		} else if servesHost(string(host), listener) {
			hosts = append(hosts, listener)
		}
	}
	return hosts
}

func (b Backend) is(ref gatewayv1.BackendRef) bool {
	return ptr.Deref(ref.Kind, "Service") == "Service" && string(ref.Name) == b.Service.Name && ptr.Deref(ref.Weight, 1) > 0 &&
		string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(b.Service.Namespace))) == b.Service.Namespace && ptr.Deref(ref.Port, 0) == b.Port.Port
}

func routeRef(kind string, object metav1.ObjectMeta) api.ObjectRef {
	return api.ObjectRef{APIVersion: GatewayGroup + "/v1", Kind: kind, Namespace: object.Namespace, Name: object.Name}
}

// fromHTTPRoute leaves out the matches that a load cannot be built from: regular expressions and queries.
func fromHTTPRoute(source gatewayv1.HTTPRoute, backend Backend) route {
	r := route{routeRef("HTTPRoute", source.ObjectMeta), source.Spec.ParentRefs, source.Spec.Hostnames, source.Status.RouteStatus, nil}
	for _, rule := range source.Spec.Rules {
		ours := slices.ContainsFunc(rule.BackendRefs, func(ref gatewayv1.HTTPBackendRef) bool { return backend.is(ref.BackendRef) })
		for _, match := range orAny(rule.Matches) {
			path := ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{})
			kind := ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix)
			each := Rule{Path: ptr.Deref(path.Value, "/"), Exact: kind == gatewayv1.PathMatchExact, Ours: ours}
			usable := kind != gatewayv1.PathMatchRegularExpression && len(match.QueryParams) == 0
			for _, header := range match.Headers {
				usable = usable && ptr.Deref(header.Type, gatewayv1.HeaderMatchExact) == gatewayv1.HeaderMatchExact
				each.Headers = append(each.Headers, load.Header{Name: string(header.Name), Value: header.Value})
			}
			if usable {
				r.matches = append(r.matches, each)
			}
		}
	}
	return r
}

// fromGRPCRoute turns a method match into the path that gRPC sends.
func fromGRPCRoute(source gatewayv1.GRPCRoute, backend Backend) route {
	r := route{routeRef("GRPCRoute", source.ObjectMeta), source.Spec.ParentRefs, source.Spec.Hostnames, source.Status.RouteStatus, nil}
	for _, rule := range source.Spec.Rules {
		ours := slices.ContainsFunc(rule.BackendRefs, func(ref gatewayv1.GRPCBackendRef) bool { return backend.is(ref.BackendRef) })
		for _, match := range orAny(rule.Matches) {
			method := ptr.Deref(match.Method, gatewayv1.GRPCMethodMatch{})
			each := Rule{Path: "/" + ptr.Deref(method.Service, ""), Ours: ours}
			if each.Exact = method.Method != nil; each.Exact {
				each.Path += "/" + *method.Method
			}
			usable := ptr.Deref(method.Type, gatewayv1.GRPCMethodMatchExact) == gatewayv1.GRPCMethodMatchExact
			for _, header := range match.Headers {
				usable = usable && ptr.Deref(header.Type, gatewayv1.GRPCHeaderMatchExact) == gatewayv1.GRPCHeaderMatchExact
				each.Headers = append(each.Headers, load.Header{Name: string(header.Name), Value: header.Value})
			}
			if usable {
				r.matches = append(r.matches, each)
			}
		}
	}
	return r
}

// orAny gives a rule with no matches the one that takes everything.
func orAny[Match any](matches []Match) []Match {
	if len(matches) == 0 {
		return make([]Match, 1)
	}
	return matches
}
