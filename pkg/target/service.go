package target

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// PortQuery narrows the choice of a Service's port. Its zero value leaves the choice open.
type PortQuery struct {
	Service string
	// Port is the Service's port by number or name, or the pod's port behind it.
	Port string
	// PodPort, if set, is the pod's port that it must lead to.
	PodPort int32
	GRPC    bool
	// Protocol is TCP unless set.
	Protocol corev1.Protocol
}

// ServicePort is one way to the workload's pods.
type ServicePort struct {
	Service *corev1.Service
	Port    corev1.ServicePort
	// PodPort is where the pods listen, and zero if they have no port of the name that the Service uses.
	PodPort int32
}

// Services lists those of the workload's namespace.
func (w *Workload) Services(ctx context.Context) ([]corev1.Service, error) {
	list, err := w.cluster.Typed.CoreV1().Services(w.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the Services in %s: %w", w.Namespace, err)
	}
	return list.Items, nil
}

// ChoosePort picks the Service that selects the pods, whatever its name, and its port for requests.
func ChoosePort(services []corev1.Service, workload api.ObjectRef, pod *corev1.PodTemplateSpec, query PortQuery) (ServicePort, error) {
	protocol := cmp.Or(query.Protocol, corev1.ProtocolTCP)
	all := portsTo(services, pod, protocol)
	if len(all) == 0 {
		return ServicePort{}, fmt.Errorf("no Service with a %s port selects the pods of %s; make one with: %s",
			protocol, workload, workload.Kubectl("expose", "--port=PORT", "--protocol="+string(protocol)))
	}
	matching := slices.DeleteFunc(slices.Clone(all), func(p ServicePort) bool { return !p.matches(query) })
	if len(matching) == 0 {
		return ServicePort{}, fmt.Errorf("the Service or port that was named is none of those that lead to %s: %s", workload, listPorts(all))
	}
	byFit := func(a, b ServicePort) int { return cmp.Compare(b.fit(pod, query), a.fit(pod, query)) }
	slices.SortStableFunc(matching, func(a, b ServicePort) int {
		return cmp.Or(byFit(a, b), cmp.Compare(b.directness(workload), a.directness(workload)))
	})
	best := matching[0]
	if slices.ContainsFunc(matching, func(p ServicePort) bool { return byFit(p, best) == 0 && p.PodPort != best.PodPort }) {
		return ServicePort{}, fmt.Errorf("several ports lead to %s; pass --port or --service to choose from: %s", workload, listPorts(matching))
	}
	return best, nil
}

func portsTo(services []corev1.Service, pod *corev1.PodTemplateSpec, protocol corev1.Protocol) (ports []ServicePort) {
	for i, service := range services {
		if len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName ||
			!labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			continue
		}
		for _, port := range service.Spec.Ports {
			if cmp.Or(port.Protocol, corev1.ProtocolTCP) == protocol {
				ports = append(ports, ServicePort{&services[i], port, cmp.Or(podPort(pod, port.TargetPort), defaultPodPort(port))})
			}
		}
	}
	return ports
}

func defaultPodPort(port corev1.ServicePort) int32 {
	if port.TargetPort.Type == intstr.String {
		return 0
	}
	return port.Port
}

func podPort(pod *corev1.PodTemplateSpec, port intstr.IntOrString) int32 {
	if port.Type == intstr.Int {
		return port.IntVal
	}
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, declared := range container.Ports {
			if declared.Name == port.StrVal {
				return declared.ContainerPort
			}
		}
	}
	return 0
}

func (p ServicePort) matches(query PortQuery) bool {
	return (query.Service == "" || query.Service == p.Service.Name) && (query.PodPort == 0 || query.PodPort == p.PodPort) &&
		(query.Port == "" || p.isNamed(query.Port) || query.Port == itoa(p.PodPort))
}

func (p ServicePort) isNamed(port string) bool {
	return strings.EqualFold(port, p.Port.Name) || port == itoa(p.Port.Port)
}

// speaks reports whether the port's name or appProtocol has one of these words in it.
func (p ServicePort) speaks(words ...string) bool {
	said := strings.ToLower(p.Port.Name + "-" + ptr.Deref(p.Port.AppProtocol, ""))
	return slices.ContainsFunc(strings.FieldsFunc(said, func(r rune) bool { return r == '-' || r == '/' }),
		func(word string) bool { return slices.Contains(words, word) })
}

// fit is how likely the port is to be the one that serves requests: the first clue outweighs the rest.
func (p ServicePort) fit(pod *corev1.PodTemplateSpec, query PortQuery) int {
	return weigh(
		query.Port != "" && p.isNamed(query.Port),
		p.PodPort != 0,
		!p.speaks("metrics", "admin", "health", "debug", "monitoring", "prometheus"),
		query.GRPC == p.speaks("grpc"),
		p.speaks("http", "web", "api", "http2", "h2c") || p.Port.Port == 80 || p.Port.Port == 8080,
		p.TLS(),
		slices.ContainsFunc(ReadinessProbes(pod), func(probe Probe) bool { return probe.PodPort == p.PodPort }),
	)
}

// directness chooses between Services that lead to the same port of the pods.
func (p ServicePort) directness(workload api.ObjectRef) int {
	_, onePod := p.Service.Spec.Selector["statefulset.kubernetes.io/pod-name"]
	return weigh(!onePod, !p.headless(), p.Service.Name == workload.Name)
}

func weigh(clues ...bool) (weight int) {
	for _, clue := range clues {
		if weight *= 2; clue {
			weight++
		}
	}
	return weight
}

func (p ServicePort) headless() bool { return p.Service.Spec.ClusterIP == corev1.ClusterIPNone }

// TLS reports whether the port says that it expects TLS.
func (p ServicePort) TLS() bool { return p.speaks("https", "tls") || p.Port.Port == 443 }

// Ref names the Service.
func (p ServicePort) Ref() api.ObjectRef {
	return api.ObjectRef{APIVersion: "v1", Kind: "Service", Namespace: p.Service.Namespace, Name: p.Service.Name}
}

// Host is the Service's name and port for a URL. No API tells the cluster's domain, so it is left out,
// except that certificates are issued for the full name, with the usual one.
func (p ServicePort) Host(tls bool) string {
	name := p.Service.Name + "." + p.Service.Namespace + ".svc"
	if p.headless() { // Its name gives the pods' own addresses, with nothing in between to map the port.
		return net.JoinHostPort(name, itoa(p.PodPort))
	}
	if tls {
		name += ".cluster.local"
	}
	return net.JoinHostPort(name, itoa(p.Port.Port))
}

// Address is what to dial so that the cluster's DNS has no part in the result. A headless Service has none.
func (p ServicePort) Address() string {
	if p.headless() {
		return ""
	}
	return net.JoinHostPort(p.Service.Spec.ClusterIP, itoa(p.Port.Port))
}

// NodeLocal reports whether the Service prefers or requires pods near the client.
func (p ServicePort) NodeLocal() bool {
	return ptr.Deref(p.Service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal ||
		p.Service.Spec.TrafficDistribution != nil || strings.EqualFold(p.Service.Annotations[corev1.AnnotationTopologyMode], "auto")
}

func listPorts(ports []ServicePort) string {
	names := make([]string, len(ports))
	for i, p := range ports {
		if names[i] = p.Service.Name + ":" + itoa(p.Port.Port); p.Port.Name != "" {
			names[i] += " (" + p.Port.Name + ")"
		}
	}
	return strings.Join(names, ", ")
}

func itoa(port int32) string { return strconv.Itoa(int(port)) }
