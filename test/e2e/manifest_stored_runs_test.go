//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
)

func storedPlanAndTrace(t *testing.T) {
	n := idleApp(t)
	n.apply(scaleValidation("billing", `load: {generators: 2, plan: {identifier: OWN, rateScale: 2, catalog: {version: 3, plans: [{identifier: OWN,
  duration_total: 4s, cycle_interval_seconds: 1, slo_target_p99_seconds: 4.5, phases: [{name: a, duration: 4s, pattern: step, target: {k6: 3}}]}]}}}`))
	result := n.run("validate", storedObject, "-o", "json").result(0, api.Pass)
	assert.Equal(t, 3, result.Plan.CatalogVersion)
	assert.Len(t, result.Run.Load.Generators, 2)
	assert.EqualValues(t, 24, *n.storedStatus().TotalRequests)

	n.kubectl("create", "secret", "generic", "traces", "--from-literal=good="+tokenTrace, "--from-literal=bad=open-sesame")
	replay := func(key string) outcome {
		n.apply(scaleValidation("billing", "load: {plan: {harKeepCredentials: true, personas: [{name: visit, kind: har, har: {secretKeyRef: {name: traces, key: "+key+"}}}]}}"))
		got := n.run("validate", storedObject, "-o", "json")
		assert.NotContains(t, got.stdout+got.stderr+n.kubectl("get", "scalevalidations,events", "-o", "yaml"), "open-sesame")
		return got
	}
	assert.EqualValues(t, 2, replay("good").result(0, api.Pass).Traffic.Succeeded)
	assert.Contains(t, replay("bad").result(2, api.Error).Reason, "spec.load.plan.personas[0].har: not a HAR file")
}

func storedStatusTellsOfADeletedPodAndAVanishedJob(t *testing.T) {
	n := newNamespace(t)
	n.deploy(app{NoHPA: true, Replicas: 2})
	before := n.appPods()
	n.apply(scaleValidation("billing", brief+", disruption: {injectPodDeletion: true}"))
	n.run("validate", storedObject) // Whether a request meets the pod's exit is chance, and so is the verdict.
	injected := meta.FindStatusCondition(n.storedStatus().Conditions, scalevalidation.DisruptionInjected)
	require.NotNil(t, injected)
	assert.Equal(t, metav1.ConditionTrue, injected.Status)
	assert.Equal(t, "PodDeleted", injected.Reason)
	assert.Regexp(t, strings.Join(before, "|"), injected.Message)
	assert.Contains(t, n.reasonsOn("ScaleValidation"), "ChaosInjected")
	assert.NotContains(t, n.reasonsOn("ScaleValidation"), "LoadgenJobVanished")

	running := n.start("validate", storedObject, "--kill-pod=false", "--duration=3m", "-o", "json")
	running.await("Ready\n")
	n.kubectl("delete", "jobs", "--all", "--wait=false")
	running.wait().result(3, api.Inconclusive)
	status := n.storedStatus()
	assert.Equal(t, []string{"Error", "LoadgenJobVanished"}, []string{string(status.Phase), finishedReason(status)})
	assert.Nil(t, meta.FindStatusCondition(status.Conditions, scalevalidation.DisruptionInjected), "that was the run before")
	assert.Contains(t, n.reasonsOn("ScaleValidation"), "LoadgenJobVanished")
}

func storedDeletionEndsTheRun(t *testing.T) {
	n := idleApp(t)
	n.apply(scaleValidation("billing", "trafficOnly: true, load: {baseRps: 2, duration: 2m}"))
	running := n.start("validate", storedObject, "-o", "json")
	running.await("Sending")
	requireFinding(t, n.run("validate", storedObject, "-o", "json").result(2, api.Error), "RunInProgress")
	assert.Equal(t, scalevalidation.Running, n.storedStatus().Phase, "the refused run left the status alone")

	n.kubectl("delete", storedObject)
	assert.True(t, running.wait().result(3, api.Inconclusive).Interrupted)
	assert.Contains(t, n.reasonsOn("ScaleValidation"), "FinalizerDraining")
	assert.Empty(t, n.kubectl("get", "jobs", "-o", "name"))
}
