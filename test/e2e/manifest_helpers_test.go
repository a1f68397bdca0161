//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// brief is the spec of a run of a few seconds. It needs our CRD or none.
const brief = "trafficOnly: true, load: {baseRps: 5, duration: 2s}"

// scaleValidation targets the app. Its spec is YAML in flow style, without the braces.
func scaleValidation(name, spec string) string {
	return fmt.Sprintf(`apiVersion: validation.scale-sentry.ek.co/v1beta1
kind: ScaleValidation
metadata: {name: %s}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}, %s}
`, name, spec)
}

func manifestFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "validation.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// idleApp is a namespace whose app has no HPA.
func idleApp(t *testing.T) *namespace {
	t.Helper()
	n := newNamespace(t)
	n.enforceRestricted()
	n.deploy(app{NoHPA: true})
	return n
}

// reasonsOn returns the reasons of our Events on objects of a kind.
func (n *namespace) reasonsOn(kind string) []string {
	n.t.Helper()
	return strings.Fields(n.kubectl("get", "events", "--field-selector=source=scale-sentry,involvedObject.kind="+kind, "-o", "jsonpath={.items[*].reason}"))
}

// runnerJobs returns the Jobs that run the plugin, and how many of them have ended.
func (n *namespace) runnerJobs() (jobs []batchv1.Job, ended int) {
	n.t.Helper()
	list, err := n.client.BatchV1().Jobs(n.name).List(n.t.Context(), metav1.ListOptions{LabelSelector: "validation.scale-sentry.ek.co/runner"})
	require.NoError(n.t, err)
	for _, job := range list.Items {
		if job.Status.Succeeded+job.Status.Failed > 0 {
			ended++
		}
	}
	return list.Items, ended
}

func (n *namespace) awaitEndedJobs(count int) {
	n.t.Helper()
	n.eventually(fmt.Sprint(count, " runs to end"), 150*time.Second, func() bool { _, ended := n.runnerJobs(); return ended >= count })
}

// awaitTimes returns once the plugin's progress holds the text that often.
func (p *process) awaitTimes(text string, times int) {
	p.t.Helper()
	require.Eventually(p.t, func() bool { return strings.Count(p.stderr.String(), text) >= times }, 2*time.Minute, 20*time.Millisecond, "%d times: %s", times, text)
}

// imageFlag names an image of the built plugin and agent, which the tool of `make image` has put on the node.
func imageFlag(t *testing.T) string {
	t.Helper()
	image, err := loadPluginImage()
	require.NoError(t, err)
	return "--image=" + image
}

var loadPluginImage = sync.OnceValues(func() (string, error) {
	folder, err := os.MkdirTemp("", "plugin-image")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	suffix, digest := "-linux-"+runtime.GOARCH, sha256.New()
	for _, built := range []string{"kubectl-scale_sentry", "scale-sentry-agent" + suffix} {
		program, err := os.ReadFile(filepath.Join(repoRoot, "bin", built))
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, strings.TrimSuffix(built, suffix)+suffix), program, 0o600)
		}
		if err != nil {
			return "", err
		}
		digest.Write(program)
	}
	image, archive := fmt.Sprintf("testbed.local/scale-sentry:%x", digest.Sum(nil)[:6]), filepath.Join(folder, "image.tar")
	for _, command := range [][]string{
		{"go", "run", repoRoot + "/tools/image", "-image", image, "-bin", folder, "-arches", runtime.GOARCH, "-archive", archive},
		{testbedScript, "load", archive},
	} {
		if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w: %s", command[1], err, out)
		}
	}
	return image, nil
})

// awaitEstablished polls, since kubectl wait fails on a CRD that has no conditions yet.
func (n *namespace) awaitEstablished(crd ...string) {
	n.t.Helper()
	n.eventually("the CRD", 2*time.Minute, func() bool {
		return n.kubectl(append([]string{"get", "-o", `jsonpath={.status.conditions[?(@.type=="Established")].status}`}, crd...)...) == "True"
	})
}
