//go:build e2e

package e2e

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// The program is mounted from the node, since importing it as an image would take longer than the test.
const traefik = `
apiVersion: v1
kind: Pod
metadata: {name: edge, labels: {app: edge}}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: program, hostPath: {path: PROGRAM}}, {name: loader, hostPath: {path: LOADER}}]
  containers:
    - name: traefik
      image: busybox:1.37.0
      volumeMounts: [{name: program, mountPath: /traefik, readOnly: true}, {name: loader, mountPath: LOADER, readOnly: true}]
      resources: {requests: {cpu: 50m}}
      readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}
      command:
        - /traefik
        - --global.checkNewVersion=false
        - --global.sendAnonymousUsage=false
        - --entryPoints.web.address=:80
        - --entryPoints.secure.address=:443
        - --providers.kubernetesIngress.namespaces=NS
        - --providers.kubernetesIngress.ingressEndpoint.ip=ADDRESS
        - --providers.kubernetesGateway.namespaces=NS
        - --providers.kubernetesGateway.statusAddress.ip=ADDRESS
---
apiVersion: v1
kind: Service
metadata: {name: rpc}
spec:
  selector: {app: billing}
  ports: [{name: grpc, port: 9090, targetPort: http, appProtocol: kubernetes.io/h2c}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: plain}
spec:
  rules:
    - host: shop.example.test
      http:
        paths:
          - {path: /cheap, pathType: Prefix, backend: {service: {name: front, port: {name: http}}}}
          - {path: /cheap/other, pathType: Prefix, backend: {service: {name: other, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: secure, annotations: {traefik.ingress.kubernetes.io/router.tls: "true"}}
spec:
  tls: [{hosts: [pay.example.test], secretName: tls}]
  rules:
    - host: pay.example.test
      http: {paths: [{path: /cheap, pathType: Exact, backend: {service: {name: front, port: {number: 80}}}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: NS}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: NS
  listeners:
    - {name: web, port: 80, protocol: HTTP}
    - {name: secure, port: 443, protocol: HTTPS, hostname: api.example.test, tls: {certificateRefs: [{name: tls}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: billing}
spec:
  parentRefs: [{name: edge}]
  hostnames: [api.example.test]
  rules:
    - matches: [{path: {value: /cheap}, headers: [{name: X-Team, value: billing}]}]
      backendRefs: [{name: front, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: billing}
spec:
  parentRefs: [{name: edge, sectionName: web}]
  hostnames: [rpc.example.test]
  rules:
    - matches: [{method: {service: grpc.health.v1.Health, method: Check}}]
      backendRefs: [{name: rpc, port: 9090}]
`

// loaderOf finds what a position-independent program needs even though it links no library.
func loaderOf(t *testing.T, program string) string {
	file, err := elf.Open(program)
	require.NoError(t, err)
	defer file.Close()
	path, err := file.Section(".interp").Data()
	require.NoError(t, err)
	return strings.TrimRight(string(path), "\x00")
}

func (n *namespace) startTraefik() {
	t := n.t
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output()
	require.NoError(t, err)
	crds, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "config/crd/standard/*s.yaml"))
	require.NoError(t, err)
	for _, crd := range crds {
		if !strings.Contains(crd, "_vap_") {
			n.kubectl("apply", "--server-side", "-f", crd)
			n.awaitEstablished("-f", crd)
		}
	}
	program, err := exec.LookPath("traefik")
	require.NoError(t, err)

	n.kubectl("create", "clusterrolebinding", n.name, "--clusterrole=cluster-admin", "--serviceaccount="+n.name+":default")
	t.Cleanup(func() {
		n.kubectl("delete", "clusterrolebinding,gatewayclass", n.name, "--ignore-not-found", "--wait=false")
	})
	n.kubectl("create", "service", "clusterip", "edge", "--tcp=80:80", "--tcp=443:443")
	address := n.get("service/edge", "{.spec.clusterIP}")
	n.apply(strings.NewReplacer("NS", n.name, "PROGRAM", program, "LOADER", loaderOf(t, program), "ADDRESS", address).Replace(traefik))
	n.kubectl("wait", "pod/edge", "--for=condition=Ready", "--timeout=120s")
	n.kubectl("wait", "ingress", "--all", "--for=jsonpath={.status.loadBalancer.ingress[0].ip}="+address, "--timeout=120s")
	n.kubectl("wait", "gateway/edge", "--for=jsonpath={.status.addresses[0].value}="+address, "--timeout=120s")
}

func TestTargetsThroughARealEdge(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.certificate("pay.example.test", "api.example.test")
	n.deploy(app{NoHPA: true})
	n.startTraefik()

	const ingress, gateway = "mode: ServiceDefault, port: 80, networkPath: Ingress", "mode: ServiceDefault, port: 80, networkPath: Gateway"
	edgeService := ", host: edge." + n.name + ".svc.cluster.local"
	// The last word is the scheme that traefik saw, so each of these went through it.
	for target, as := range map[string]string{
		ingress:                   "HTTP/1.1 http://shop.example.test/cheap http",
		ingress + edgeService:     "HTTP/1.1 http://shop.example.test/cheap http",
		ingress + ", " + caBundle: "HTTP/1.1 http://pay.example.test/cheap https",
		gateway:                   "HTTP/1.1 http://api.example.test/cheap http",
		gateway + edgeService:     "HTTP/1.1 http://api.example.test/cheap http",
		gateway + ", protocol: HTTP2, host: api.example.test, " + caBundle:       "HTTP/1.1 http://api.example.test/cheap https",
		"mode: ServiceDefault, port: 9090, networkPath: Gateway, protocol: GRPC": "HTTP/2.0 http://rpc.example.test/grpc.health.v1.Health/Check http",
	} {
		var got outcome
		// Traefik takes up a route some time after it has written its status.
		n.eventually("the route", time.Minute, func() bool { got = n.briefly(target); return !strings.Contains(got.stdout, "TrialFailed") })
		n.arrives(got, as)
	}

	elsewhere := n.briefly("mode: CustomPath, customPath: /cheap/other, port: 80, networkPath: Ingress").result(2, api.Error)
	assert.Contains(t, requireFinding(t, elsewhere, "TargetURLUnresolved").Message, "does not send /cheap/other to the Service")
}
