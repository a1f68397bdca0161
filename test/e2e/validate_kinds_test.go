//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthenticationv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestValidateScalesOtherKinds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]app{
		"sts/billing": {Kind: "StatefulSet", ServiceSpec: "clusterIP: None"},
		"rs/billing":  {Kind: "ReplicaSet"},
	} {
		t.Run(c.Kind, func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.deploy(c)
			result := n.run("validate", name, scalingRate, "-o", "json").result(0, api.Pass)
			assert.Equal(t, int32(2), result.ScaleUp.ToReplicas)
			assert.Positive(t, n.served(n.appPods()[1]))
			assert.Equal(t, api.Pass, n.lastResult(name).Verdict)
		})
	}
}

func TestValidateScalesACustomResource(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	group := n.name + ".example.com"
	herd := "herds." + group + "/billing"
	n.apply(strings.ReplaceAll(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: herds.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Herd, plural: herds}
  versions:
    - {name: v1, served: true, storage: true,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
       subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector}}}
`, "GROUP", group))
	t.Cleanup(func() { n.kubectl("delete", "crd", "herds."+group, "--wait=false") })
	n.awaitEstablished("crd/herds." + group)
	n.apply(strings.ReplaceAll(`
apiVersion: GROUP/v1
kind: Herd
metadata: {name: billing}
spec: {size: 1}
status: {size: 1, selector: app=billing}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: herd}
spec:
  scaleTargetRef: {apiVersion: GROUP/v1, kind: Herd, name: billing}
  maxReplicas: 2
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 100}}}]
`, "GROUP", group))
	n.kubectl("patch", "deploy/billing", "-p", `{"metadata":{"ownerReferences":[{"apiVersion":"`+group+
		`/v1","kind":"Herd","name":"billing","controller":true,"uid":"`+n.get(herd, "{.metadata.uid}")+`"}]}}`)
	// The HPA controller learns of a new kind only every 30 s.
	n.kubectl("wait", "hpa/herd", "--for=condition=ScalingActive", "--timeout=150s")

	running := n.start("validate", herd, scalingRate, "-o", "json")
	// The test is the Herd's controller.
	running.await("1/2 Ready")
	time.Sleep(2 * time.Second)
	n.kubectl("scale", "deploy/billing", "--replicas=2")

	result := running.wait().result(0, api.Pass)
	assert.Equal(t, "Herd/"+n.name+"/billing", result.Run.Target.String())
	assert.Greater(t, *result.ScaleUp.Seconds-*result.ScaleUp.DecisionSeconds, 2.0)
	assert.Equal(t, api.Pass, n.lastResult(herd).Verdict)
}

func TestValidateTakesKubectlsSpellings(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	for _, spelling := range []string{"deployment billing", "Deployment/billing", "deployments.apps/billing", "deployments.v1.apps billing"} {
		result := n.run(append([]string{"validate", "-o", "json", "--request-timeout=30s"}, strings.Fields(spelling)...)...).result(1, api.Fail)
		assert.Equal(t, "Deployment/"+n.name+"/billing", requireFinding(t, result, api.NoAutoscaler).Object)
	}
	for args, says := range map[string]string{
		"billing":                    "TYPE/NAME",
		"deploy/biling":              `"biling" not found`,
		"deploi/billing":             `resource type "deploi"`,
		"deploy/billing deploy/cart": "name one workload",
		"svc/front":                  "no scale subresource",
		"deploy/billing --as=nobody": "nobody may not",
		"deploy/billing --context=x": `context "x" does not exist`,
	} {
		result := n.run(append([]string{"validate", "-o", "json"}, strings.Fields(args)...)...).result(2, api.Error)
		assert.Contains(t, result.Reason, says)
		assert.Equal(t, args == "svc/front", result.Has("TargetUnsupported"), args)
	}
}

func TestValidateWithAnExecCredentialAndAShortRequestTimeout(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	user := n.user("sre", validateRole(t))
	credential, err := json.Marshal(clientauthenticationv1.ExecCredential{
		TypeMeta: metav1.TypeMeta{APIVersion: "client.authentication.k8s.io/v1", Kind: "ExecCredential"},
		Status:   &clientauthenticationv1.ExecCredentialStatus{Token: n.kubectl("create", "token", "sre")},
	})
	require.NoError(t, err)
	n.kubectl(user, "config", "set-credentials", "plugin", "--exec-command=echo", "--exec-arg=\""+strings.ReplaceAll(string(credential), `"`, `""`)+`"`,
		"--exec-api-version=client.authentication.k8s.io/v1", "--exec-interactive-mode=Never")

	result := n.validate(user, "--user=plugin", "--request-timeout=15s", "--traffic-only", "--duration=20s").wait().result(0, api.Pass)
	assert.Equal(t, int64(200), result.Traffic.Succeeded)
}

func TestAnInstalledPluginFindsItsAgent(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	prefix, krewBin := t.TempDir(), t.TempDir()
	// -o keeps make from rebuilding the programs that other tests are running.
	paste(t, "make -C "+repoRoot+" -o build install PREFIX="+prefix)
	built, err := filepath.Abs(repoRoot + "/bin/kubectl-scale_sentry")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(built, filepath.Join(krewBin, "kubectl-scale_sentry")))

	for _, bin := range []string{filepath.Join(prefix, "bin"), krewBin} {
		command := exec.Command("kubectl", "scale-sentry", "validate", "deploy/billing", "-n", n.name, "--traffic-only", "--duration=1s")
		command.Dir = t.TempDir()
		command.Env = append(os.Environ(), "XDG_STATE_HOME="+command.Dir, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		out, err := command.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), "Pass: 10 of 10 requests succeeded.")
	}
}
