//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
)

const (
	storedObject = "scalevalidation/billing"
	// classic has the fields that every CRD demands, and no others.
	classic = "sla: 90s, target: {mode: ServiceDefault, port: 80}, load: {baseRps: 5}"
)

func (n *namespace) storedStatus() (status scalevalidation.Status) {
	n.t.Helper()
	if text := n.get(storedObject, "{.status}"); text != "" {
		require.NoError(n.t, json.Unmarshal([]byte(text), &status))
	}
	return status
}

func (n *namespace) editStored(spec string) {
	n.t.Helper()
	n.kubectl("patch", storedObject, "--type=merge", "-p", "spec: {"+spec+"}")
}

func finishedReason(status scalevalidation.Status) string {
	if condition := meta.FindStatusCondition(status.Conditions, scalevalidation.Finished); condition != nil {
		return condition.Reason
	}
	return ""
}

// A CRD is cluster-wide, so everything that needs one is here, one CRD after the other.
func TestManifestStoredUnderEachCRD(t *testing.T) {
	t.Parallel()
	under := func(t *testing.T, crd string, tests map[string]func(*testing.T)) {
		const name = "crd/scalevalidations.validation.scale-sentry.ek.co"
		admin := newNamespace(t)
		admin.kubectl("delete", name, "--ignore-not-found")
		admin.apply(crd)
		defer func() {
			admin.kubectl("delete", name)
			admin.eventually("word that the CRD is gone", time.Minute, func() bool {
				return strings.Contains(admin.run("validate", storedObject).stderr, "has no ScaleValidation CRD")
			})
		}()
		admin.awaitEstablished(name)
		// Not t.Parallel: these would wait for a slot behind every other test.
		var group sync.WaitGroup
		for name, test := range tests {
			group.Go(func() { t.Run(name, test) })
		}
		group.Wait()
	}
	t.Run("ours", func(t *testing.T) {
		under(t, startPlugin(t, "manifests", "crd").wait().stdout, map[string]func(*testing.T){
			"status":     func(t *testing.T) { storedStatusFollowsTheRuns(t, true) },
			"foreground": storedScheduleInTheForeground,
			"cronjob":    storedScheduleByCronJob,
			"deletion":   storedDeletionEndsTheRun,
			"plan":       storedPlanAndTrace,
			"mishaps":    storedStatusTellsOfADeletedPodAndAVanishedJob,
		})
	})
	t.Run("the controller's", func(t *testing.T) {
		crd, err := os.ReadFile(repoRoot + "/../shared/samples/scalevalidation/validation.scale-sentry.ek.co_scalevalidations.yaml")
		if err != nil {
			t.Skip(err)
		}
		under(t, string(crd), map[string]func(*testing.T){"status": func(t *testing.T) { storedStatusFollowsTheRuns(t, false) }})
	})
}

func storedStatusFollowsTheRuns(t *testing.T, ours bool) {
	n := idleApp(t)
	n.apply(scaleValidation("billing", classic+", disruption: {injectPodDeletion: true}"))
	outcome := func() []string {
		s := n.storedStatus()
		return []string{string(s.Phase), string(s.SLAStatus), string(s.TrafficIntegrity), finishedReason(s)}
	}

	n.run("validate", storedObject, "-o", "json").result(1, api.Fail)
	assert.Equal(t, []string{"Failed", "Fail", "Unknown", "VerdictFailed"}, outcome())
	assert.Equal(t, api.NoAutoscaler, n.storedStatus().Diagnostics[0].Type)

	// With one pod the deletion is skipped, which is a Warn.
	running := n.start("validate", storedObject, "--traffic-only", "--duration=12s", "-o", "json")
	running.await("Sending")
	assert.Equal(t, []string{"Running", "", "", "Rescheduled"}, outcome())
	n.kubectl("wait", storedObject, "--for=condition=Finished", "--timeout=90s")
	sent := running.wait().result(0, api.Warn).Traffic.Sent
	status := n.storedStatus()
	assert.Equal(t, []string{"Succeeded", "Unknown", "Pass", "Succeeded"}, outcome())
	assert.Equal(t, []int64{sent, 0, 1}, []int64{*status.TotalRequests, *status.FailedRequests, status.ObservedGeneration})
	assert.Equal(t, "Skipped", meta.FindStatusCondition(status.Conditions, scalevalidation.DisruptionInjected).Reason)
	assert.Regexp(t, `billing +Succeeded +(Warn +)?Unknown +Pass`, n.kubectl("get", "scalevalidation"))
	assert.NotContains(t, n.kubectl("get", "configmaps", "-o", "name"), "history")

	n.kubectl("autoscale", "deploy/billing", "--min=1", "--max=1")
	n.kubectl("wait", "--for=create", "hpa/billing")
	n.run("validate", storedObject, "-o", "json").result(3, api.Inconclusive)
	assert.Equal(t, []string{"Error", "Unknown", "Unknown", "Inconclusive"}, outcome())

	n.editStored(`schedule: "TZ=UTC"`)
	assert.Contains(t, n.historyOf(storedObject).Notes[0], "stale")
	requireFinding(t, n.run("validate", storedObject, "-o", "json").result(2, api.Error), "ScheduleInvalid")
	assert.Equal(t, []string{"Error", "Unknown", "Unknown", "ScheduleInvalid"}, outcome())
	assert.Subset(t, n.reasonsOn("ScaleValidation"), []string{"VerdictFail", "LoadgenJobCreated", "ChaosSkipped", "ScheduleInvalid"})

	want := []api.Verdict{api.Inconclusive, api.Pass, api.Fail}
	if ours {
		want[1] = api.Warn
	}
	var verdicts []api.Verdict
	for _, result := range n.historyOf("deploy/billing").Results {
		verdicts = append(verdicts, result.Verdict)
	}
	assert.Equal(t, want, verdicts)
}

func storedScheduleInTheForeground(t *testing.T) {
	n := idleApp(t)
	n.apply(scaleValidation("billing", `schedule: "61 * * * *", trafficOnly: true, load: {baseRps: 5, duration: 12s}`))
	keeper := n.start("schedule", "run", storedObject)
	keeper.await("until it is corrected")
	assert.Equal(t, "ScheduleInvalid", finishedReason(n.storedStatus()))

	n.editStored(`schedule: "@yearly"`)
	keeper.await("Sending")
	assert.Zero(t, n.run("schedule", "suspend", "billing").exit)
	keeper.await("it is suspended")
	status := n.storedStatus()
	assert.EqualValues(t, 60, *status.TotalRequests, "the run was not cut short")
	assert.Zero(t, status.NextRunTime)

	n.editStored("load: {baseRps: 10, duration: 1s}")
	time.Sleep(4 * time.Second)
	assert.Equal(t, status.LastRunTime, n.storedStatus().LastRunTime, "an edit starts nothing while it is suspended")

	n.editStored("suspend: false")
	keeper.awaitTimes("Sending", 2)
	n.kubectl("wait", storedObject, "--for=condition=Finished", "--timeout=90s")
	status = n.storedStatus()
	assert.Len(t, status.History, 2)
	assert.EqualValues(t, 10, *status.TotalRequests)
	assert.EqualValues(t, 5, status.ObservedGeneration)
	assert.Equal(t, time.Date(status.LastRunTime.UTC().Year()+1, 1, 1, 0, 0, 0, 0, time.UTC), status.NextRunTime.UTC())
	assert.Contains(t, n.reasonsOn("ScaleValidation"), "SpecChanged")

	keeper.signal(syscall.SIGINT)
	assert.Equal(t, 130, keeper.wait().exit)
	assert.Zero(t, n.storedStatus().NextRunTime)

	again := n.start("schedule", "run", storedObject)
	again.await("the next run is at")
	assert.NotContains(t, again.stderr.String(), "a run starts", "its result is up to date")
}

func storedScheduleByCronJob(t *testing.T) {
	n := idleApp(t)
	n.apply(scaleValidation("billing", `schedule: "@yearly", suspend: true, `+brief))
	keeper := n.user("keeper", roleFor(t, "schedule", "--with-stored"))
	n.run("schedule", "install", storedObject, imageFlag(t), keeper, "-o", "json").result(0, "")
	assert.Equal(t, "true", n.get("cronjob/scale-sentry-billing", "{.spec.suspend}"))

	n.editStored(`schedule: "0 0 2 1 *", timeZone: Asia/Tokyo, load: {baseRps: 8}`)
	assert.Zero(t, n.run("schedule", "resume", storedObject, keeper).exit)
	n.awaitEndedJobs(1)
	status := n.storedStatus()
	assert.Equal(t, api.Pass, status.Verdict)
	assert.EqualValues(t, 16, *status.TotalRequests, "the run read the edited spec")
	assert.Equal(t, "01-01 15:00", status.NextRunTime.UTC().Format("01-02 15:04"))
	assert.Equal(t, "0 0 2 1 * Asia/Tokyo", n.get("cronjob/scale-sentry-billing", "{.spec.schedule} {.spec.timeZone}"))

	assert.Zero(t, n.run("schedule", "remove", "billing", keeper).exit)
	assert.Zero(t, n.storedStatus().NextRunTime)

	n.run("validate", storedObject, "--rps=3", n.user("sre", roleFor(t, "validate", "--with-stored")), "-o", "json").result(0, api.Pass)
	assert.EqualValues(t, 6, *n.storedStatus().TotalRequests)
}
