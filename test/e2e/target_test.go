//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// certificate puts a certificate for the names in the Secret tls, and its private CA in the ConfigMap ca.
func (n *namespace) certificate(names ...string) (caFile string) {
	n.t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey(names[0], nil, names)
	require.NoError(n.t, err)
	caFile, keyFile := filepath.Join(n.t.TempDir(), "ca.pem"), filepath.Join(n.t.TempDir(), "key.pem")
	require.NoError(n.t, os.WriteFile(caFile, chain, 0o600))
	require.NoError(n.t, os.WriteFile(keyFile, key, 0o600))
	n.kubectl("create", "secret", "tls", "tls", "--cert", caFile, "--key", keyFile)
	n.kubectl("create", "configmap", "ca", "--from-file=ca.crt="+caFile)
	return caFile
}

// briefly runs a second of load to a manifest's spec.target, given in flow style without its braces.
func (n *namespace) briefly(target string, flags ...string) outcome {
	n.t.Helper()
	path := filepath.Join(n.t.TempDir(), "validation.yaml")
	require.NoError(n.t, os.WriteFile(path, []byte(`apiVersion: validation.scale-sentry.ek.co/v1beta1
kind: ScaleValidation
metadata: {name: billing}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
  sla: 2m
  load: {baseRps: 10}
  target: {`+target+"}\n"), 0o600))
	return n.run(append([]string{"validate", "-f", path, "--traffic-only", "--duration=1s", "-o", "json"}, flags...)...)
}

// arrives requires that a load passes, and that the server saw its requests as described.
func (n *namespace) arrives(got outcome, as string) {
	n.t.Helper()
	assert.Equal(n.t, int64(10), got.result(0, api.Pass).Traffic.Succeeded)
	last := n.kubectl("get", "--raw", "/api/v1/namespaces/"+n.name+"/pods/"+n.appPods()[0]+":8080/proxy/last")
	assert.Equal(n.t, strings.ReplaceAll(as, "NS", n.name), last)
}

const caBundle = "tls: {caBundle: {configMapRef: {name: ca, key: ca.crt}}}"

func TestTargetsInEveryProtocol(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.certificate("secure." + n.name + ".svc.cluster.local")
	n.deploy(app{NoHPA: true})
	n.kubectl("expose", "deploy/billing", "--name=secure", "--port=9443", "--target-port=8443")

	for target, as := range map[string]string{
		"mode: ServiceDefault, port: 80":                                                      "HTTP/1.1 http://front.NS.svc:80/",
		"mode: CustomPath, customPath: cheap, port: 8080, protocol: HTTP2":                    "HTTP/2.0 http://front.NS.svc:80/cheap",
		"mode: AutoDiscoverProbe, port: 1":                                                    "HTTP/1.1 http://front.NS.svc:80/ready",
		"mode: ServiceDefault, port: 80, host: front":                                         "HTTP/1.1 http://front:80/",
		"mode: ServiceDefault, port: 80, protocol: GRPC, grpc: {service: billing.v1.Billing}": "HTTP/2.0 http://front.NS.svc:80/grpc.health.v1.Health/Check",
		"mode: ServiceDefault, port: 9443, " + caBundle:                                       "HTTP/1.1 https://secure.NS.svc.cluster.local:9443/",
		"mode: ServiceDefault, port: 9443, protocol: HTTP2, tls: {insecureSkipVerify: true}":  "HTTP/2.0 https://secure.NS.svc.cluster.local:9443/",
	} {
		n.arrives(n.briefly(target), as)
	}

	unverified := n.briefly("mode: ServiceDefault, port: 9443", "--scheme=https").result(2, api.Error)
	assert.Contains(t, requireFinding(t, unverified, "TrialFailed").Fix, "--target-ca")
	noKey := n.briefly("mode: ServiceDefault, port: 9443, "+strings.Replace(caBundle, "ca.crt", "root.pem", 1)).result(2, api.Error)
	assert.Contains(t, requireFinding(t, noKey, "TLSCABundleMissing").Message, "root.pem")
	noPort := n.briefly("mode: ServiceDefault, port: 81").result(2, api.Error)
	assert.Contains(t, requireFinding(t, noPort, "TargetURLUnresolved").Message, "front:80 (http), secure:9443")
}

func TestTargetFromAGRPCProbe(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true, Probe: "grpc: {port: 8080, service: billing.v1.Billing}"})
	n.arrives(n.briefly("mode: AutoDiscoverProbe, port: 1"), "HTTP/2.0 http://front.NS.svc:80/grpc.health.v1.Health/Check")
}
