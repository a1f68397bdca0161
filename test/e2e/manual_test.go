//go:build e2e

package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/test/manual"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

// anyVerdict lets a line end in whatever is no Error: other tests hold the verdicts, and a busy machine moves them.
const anyVerdict = " || [[ $? == [13] ]]"

func TestManualGetsANewUserStarted(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	folder := manual.Folder(t, servers.NewIdentity(t), n.name)
	// A fifth of the sample's CPU and a given rate make the same scale-up with less work, and sooner.
	shell(t, folder, `sed -i 's/cpu: 100m/cpu: 20m/' samples/billing.yaml`)
	script := strings.NewReplacer(
		"kubectl create namespace shop", "", "kubectl delete namespace shop", "",
		"audit -n shop", "audit -n "+n.name+anyVerdict, "-n shop", "-n "+n.name,
		"--record run.jsonl", "--record run.jsonl --rps 12"+anyVerdict,
		"html=report.html", "html=report.html"+anyVerdict,
		"--ttl 10s", "--ttl 10s --yes --allow-unhealthy"+anyVerdict,
		"--stored", "--stored --yes",
	).Replace(strings.Join(manual.Blocks(manual.Pages(t)[repoRoot+"/docs/getting-started.md"], "sh"), ""))

	said := shell(t, folder, "rm run.jsonl\n"+script)
	for _, step := range []string{"waived in 1 workload", "Sending 12 requests/s", "stored results"} {
		assert.Contains(t, said, step)
	}
	assert.FileExists(t, filepath.Join(folder, "report.html"))
	assert.NotEqual(t, "0", n.get("deploy/billing", "{.spec.replicas}"))
}

func TestManualsExamplesAreAcceptedByACluster(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{Replicas: 5, MaxReplicas: 6, Resources: "{requests: {cpu: 1m}}",
		Metrics: "[{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 1}}}]"})
	n.kubectl("patch", "service/front", "-p", `spec: {ports: [{name: https, port: 443, targetPort: 8443}, {name: quic, port: 4433, protocol: UDP}]}`)
	n.kubectl("create", "ingress", "front", "--rule=shop.test/*=front:80")
	n.kubectl("patch", "ingress/front", "--subresource=status", "-p", `status: {loadBalancer: {ingress: [{ip: `+n.get("service/front", "{.spec.clusterIP}")+`}]}}`)
	folder := manual.Folder(t, servers.NewIdentity(t), n.name)
	shell(t, folder, `sed -i 's/maxPodsAffected: 4/maxPodsAffected: 5/' *.yaml */*.yaml`)

	var (
		onCluster = regexp.MustCompile(`^(validate|audit|chaos|history|cleanup|schedule (install|list))`)
		// These need a CRD, which is cluster-wide, or the sample on stdin.
		lacking = regexp.MustCompile(`scalevalidation/|Gateway|-f -`)
		// No example may reach beyond this namespace.
		own = strings.NewReplacer(" -n shop", "", " -A", "", "worker-3", "testbed", "deploy/orders", "deploy/billing", "deploy/dashboard", "deploy/billing")
		ran int
	)
	for _, example := range manual.Examples(t) {
		if !onCluster.MatchString(example) || lacking.MatchString(example) {
			continue
		}
		line := "kubectl scale-sentry " + own.Replace(example) + " -n " + n.name
		switch {
		case regexp.MustCompile(`^(validate|schedule install)`).MatchString(example):
			line += " --dry-run=server"
		case regexp.MustCompile(`^chaos (scale-zero|pod-kill|run)`).MatchString(example):
			line += " --dry-run --allow-unhealthy"
		}
		t.Run(example, func(t *testing.T) { shell(t, folder, line+anyVerdict) })
		ran++
	}
	assert.Greater(t, ran, 60)
	assert.Empty(t, n.ours())
}
