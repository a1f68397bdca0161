//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// namespace is one test's own corner of the cluster.
type namespace struct {
	t      *testing.T
	name   string
	client kubernetes.Interface
}

// newNamespace makes a namespace that goes away with the test.
func newNamespace(t *testing.T) *namespace {
	t.Helper()
	config, err := clientcmd.NewDefaultClientConfig(*adminKubeconfig(t), nil).ClientConfig()
	require.NoError(t, err)
	config.QPS, config.Burst = 50, 100
	n := &namespace{t: t, name: "e2e-" + strings.ToLower(rand.Text()[:8]), client: kubernetes.NewForConfigOrDie(config)}
	n.kubectl("create", "namespace", n.name)
	t.Cleanup(func() { n.kubectl("delete", "namespace", n.name, "--wait=false") })
	n.kubectl("wait", "--for=create", "serviceaccount/default", "--timeout=60s")
	return n
}

// enforceRestricted turns on the strictest Pod Security level.
func (n *namespace) enforceRestricted() {
	n.kubectl("label", "namespace", n.name, "pod-security.kubernetes.io/enforce=restricted")
}

// kubectl runs kubectl as the administrator, requires success and returns what it printed.
func (n *namespace) kubectl(args ...string) string {
	n.t.Helper()
	return n.kubectlWithInput("", args...)
}

func (n *namespace) apply(manifests string) {
	n.t.Helper()
	n.kubectlWithInput(manifests, "apply", "-f", "-")
}

func (n *namespace) kubectlWithInput(input string, args ...string) string {
	n.t.Helper()
	command := exec.Command("kubectl", append([]string{"-n", n.name}, args...)...)
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	out, err := command.Output()
	require.NoError(n.t, err, "kubectl %s: %s", strings.Join(args, " "), &stderr)
	return strings.TrimSpace(string(out))
}

// get returns one JSONPath field of an object.
func (n *namespace) get(object, jsonPath string) string {
	n.t.Helper()
	return n.kubectl("get", object, "-o", "jsonpath="+jsonPath)
}

// eventually polls on the test's own goroutine, so the condition may use require.
func (n *namespace) eventually(what string, within time.Duration, condition func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(within); !condition(); time.Sleep(500 * time.Millisecond) {
		require.True(n.t, time.Now().Before(deadline), "waited %s for %s", within, what)
	}
}

// user returns the --kubeconfig flag of a caller whose only rights are a Role with these rules, in YAML.
func (n *namespace) user(name, rules string) string {
	n.t.Helper()
	n.kubectl("create", "serviceaccount", name)
	n.apply("apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: " + name + "}\nrules:\n" + rules)
	n.kubectl("create", "rolebinding", name, "--role", name, "--serviceaccount", n.name+":"+name)
	config := adminKubeconfig(n.t)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: n.kubectl("create", "token", name)}
	path := filepath.Join(n.t.TempDir(), "kubeconfig")
	require.NoError(n.t, clientcmd.WriteToFile(*config, path))
	return "--kubeconfig=" + path
}

func adminKubeconfig(t *testing.T) *clientcmdapi.Config {
	t.Helper()
	config, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	require.NoError(t, err)
	return config
}
