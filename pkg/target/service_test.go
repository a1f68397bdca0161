package target

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestChoosePort(t *testing.T) {
	var pod corev1.PodTemplateSpec
	require.NoError(t, yaml.Unmarshal([]byte(`{metadata: {labels: {app: a}}, spec: {containers: [{ports: [{name: web, containerPort: 3000}]}]}}`), &pod))
	service := func(name, clusterIP, ports string) string {
		return fmt.Sprintf("{metadata: {name: %s, namespace: ns}, spec: {clusterIP: %s, selector: {app: a}, ports: [%s]}},", name, clusterIP, ports)
	}
	const ip = "192.0.2.1"
	for name, c := range map[string]struct {
		services string
		query    PortQuery
		want     string
	}{
		"not the metrics port":  {service("s", ip, "{name: http-metrics, port: 80}, {name: main, port: 7000}"), PortQuery{}, "s.ns.svc:7000"},
		"http before https":     {service("s", ip, "{name: https, port: 443}, {name: http, port: 81}"), PortQuery{}, "s.ns.svc:81"},
		"gRPC's own":            {service("s", ip, "{name: http, port: 80}, {name: grpc-api, port: 9090}"), PortQuery{GRPC: true}, "s.ns.svc:9090"},
		"an address first":      {service("a", "None", "{port: 80, targetPort: web}") + service("b", ip, "{port: 80, targetPort: 3000}"), PortQuery{}, "b.ns.svc:80"},
		"headless, on the pods": {service("s", "None", "{port: 80, targetPort: web}"), PortQuery{}, "s.ns.svc:3000"},
		"by the pod's port":     {service("s", ip, "{port: 80, targetPort: web}, {port: 81}"), PortQuery{Port: "3000"}, "s.ns.svc:80"},
		"its own number first":  {service("s", ip, "{port: 80, targetPort: 81}, {port: 81, targetPort: 82}"), PortQuery{Port: "81"}, "s.ns.svc:81"},
		"no guess":              {service("s", ip, "{name: one, port: 7000}, {name: two, port: 7001}"), PortQuery{}, "s:7000 (one), s:7001 (two)"},
		"UDP for HTTP/3":        {service("s", ip, "{name: https, port: 443}, {name: quic, port: 4433, protocol: UDP}"), PortQuery{Protocol: "UDP"}, "s.ns.svc:4433"},
		"UDP only":              {service("s", ip, "{port: 53, protocol: UDP}"), PortQuery{}, "kubectl expose deployment/a"},
	} {
		var services []corev1.Service
		require.NoError(t, yaml.Unmarshal([]byte("["+c.services+"]"), &services))
		port, err := ChoosePort(services, api.ObjectRef{Kind: "Deployment", Name: "a"}, &pod, c.query)
		if err != nil {
			assert.ErrorContains(t, err, c.want, name)
		} else {
			assert.Equal(t, c.want, port.Host(false), name)
		}
	}
}
