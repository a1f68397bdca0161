//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func (n *namespace) awaitNoRunner() {
	n.t.Helper()
	n.eventually("all that the run had to go", time.Minute, func() bool {
		left := n.kubectl("get", "cronjobs,jobs,pods,secrets,configmaps,serviceaccounts,roles,rolebindings", "-o", "name", "-l", "app.kubernetes.io/managed-by=scale-sentry")
		return left == "" || !strings.Contains(left, "\n") && strings.Contains(left, "history")
	})
}

func TestScheduleRunKeepsAFilesTimeAndFollowsItsEdits(t *testing.T) {
	t.Parallel()
	n := idleApp(t)
	file := manifestFile(t, scaleValidation("billing", `schedule: "@every 1s", `+brief))
	edit := func(spec string) {
		require.NoError(t, os.WriteFile(file, []byte(scaleValidation("billing", spec)), 0o600))
	}
	address := servers.FreeAddress(t)
	keeper := n.start("schedule", "run", "-f", file, "-o", "json", "--metrics-address", address)
	keeper.awaitTimes("Sending", 2)
	served, err := http.Get("http://" + address + "/metrics")
	require.NoError(t, err)
	defer served.Body.Close()
	page, err := io.ReadAll(served.Body)
	require.NoError(t, err)
	assert.Regexp(t, `scale_sentry_runs_total\{name="billing",namespace="`+n.name+`",verdict="pass"\} [12]`, string(page))
	edit(`schedule: "@yearly", trafficOnly: true, load: {baseRps: 7, duration: 1s}`)
	keeper.await("the next run is at")
	edit("load: [")
	keeper.await("Nothing starts until")
	keeper.signal(syscall.SIGTERM)
	got := keeper.wait()
	assert.Equal(t, 130, got.exit)

	var result api.Result
	var free time.Time
	for decoder := json.NewDecoder(strings.NewReader(got.stdout)); decoder.More(); {
		require.NoError(t, decoder.Decode(&result))
		assert.Equal(t, api.Pass, result.Verdict, result.Reason)
		assert.True(t, result.Run.StartedAt.After(free), "each run outlasts the period, and none overlaps the last")
		free = result.Run.StartedAt.Add(time.Duration(result.Run.Seconds * float64(time.Second)))
	}
	assert.EqualValues(t, 7, result.Traffic.Sent)
	assert.Subset(t, n.reasonsOn("Deployment"), []string{"RunScheduled", "SpecChanged"})
}

func TestScheduleInstallRunsUnderItsOwnRole(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.enforceRestricted()
	n.deploy(app{})
	install := []string{"schedule", "install", "deploy/billing", "--traffic-only", "--rps=2", "--duration=6s", "--path=/private",
		"-H", "Authorization: Bearer open-sesame", "--pod-label=team=shop", imageFlag(t), "-o", "json"}
	list := func() api.Schedule {
		var all api.Schedules
		require.NoError(t, json.Unmarshal([]byte(n.run("schedule", "list", "-o", "json").stdout), &all))
		require.Len(t, all.Schedules, 1)
		return all.Schedules[0]
	}

	rehearsed := n.run(append(install, "--schedule=@daily", "--dry-run=server")...)
	assert.Len(t, rehearsed.result(0, api.Pass).DryRun.Objects, 6)
	assert.NotContains(t, rehearsed.stdout, "open-sesame")
	assert.Empty(t, n.kubectl("get", "cronjobs,roles,secrets", "-o", "name"))

	n.run(append(install, "--schedule=@every 5s")...).result(0, "")
	assert.NotContains(t, n.kubectl("get", "cronjobs", "-o", "yaml"), "open-sesame")
	assert.NotRegexp(t, `exec|attach|secrets|nodes|\*`, n.get("role/scale-sentry-billing", "{.rules}"))
	n.eventually("a run", time.Minute, func() bool { jobs, _ := n.runnerJobs(); return len(jobs) > 0 })
	assert.Zero(t, n.run("schedule", "suspend", "billing").exit)
	n.awaitEndedJobs(1)
	result := n.run("report", "cronjob/billing", "-o", "json").result(0, api.Pass)
	assert.EqualValues(t, 12, result.Traffic.Succeeded, "the run was not cut short")
	for _, finding := range result.Findings {
		if finding.Code == api.NotChecked {
			assert.Regexp(t, "nodes|Node|[Tt]hrottl", finding.Message, "the Role has every right in the namespace that the run can use")
		}
	}

	n.run(append(install, "--schedule=@yearly", "--duration=1s")...).result(0, "")
	suspended := list()
	assert.True(t, suspended.Suspended, "installing again does not resume")
	assert.Zero(t, suspended.NextRunTime)
	assert.Equal(t, api.Pass, suspended.LastVerdict)

	before, _ := n.runnerJobs()
	assert.Zero(t, n.run("schedule", "resume", "billing").exit)
	n.awaitEndedJobs(len(before) + 1)
	after, _ := n.runnerJobs()
	assert.Len(t, after, len(before)+1)
	assert.EqualValues(t, 2, n.run("report", "cronjob/billing", "-o", "json").result(0, api.Pass).Traffic.Succeeded)
	assert.True(t, list().NextRunTime.After(time.Now()))

	assert.Zero(t, n.run("schedule", "remove", "billing").exit)
	n.awaitNoRunner()
	assert.Equal(t, 2, n.run("schedule", "remove", "billing").exit)
}

func TestScheduleDetachedFailureIsKeptAndNotRetried(t *testing.T) {
	t.Parallel()
	n := idleApp(t)
	file := manifestFile(t, scaleValidation("billing", "maxP99: 1us, "+brief))
	job := n.run("validate", "-f", file, "--detach", imageFlag(t), "-o", "json").result(0, "").Detached.Runner.TypeName()
	n.kubectl("wait", job, "--for=condition=Failed", "--timeout=150s")
	assert.Len(t, strings.Fields(n.kubectl("get", "pods", "-l", "validation.scale-sentry.ek.co/runner", "-o", "name")), 1)

	n.kubectl("delete", "pods", "-l", "validation.scale-sentry.ek.co/runner")
	recording := filepath.Join(t.TempDir(), "run.jsonl")
	fetched := n.run("report", job, "--record", recording, "-o", "json").result(1, api.Fail)
	assert.Equal(t, fetched.Traffic, n.run("report", recording, "-o", "json").result(1, api.Fail).Traffic)
	assert.Contains(t, n.run("report", job, "-o", "html").stdout, "Requests a second", "a fetched result has its charts")
	assert.EqualValues(t, 10, fetched.Traffic.Sent)
}

func TestScheduleDetachedRunLeavesNothingWhenItIsStopped(t *testing.T) {
	t.Parallel()
	n := idleApp(t)
	detach := []string{"validate", "deploy/billing", "--traffic-only", "--rps=2", "--duration=3m", "--detach", "-o", "json"}
	assert.Contains(t, n.run(append(detach, "--image=INVALID:name")...).result(2, api.Error).Reason, "image")
	n.awaitNoRunner()

	job := n.run(append(detach, imageFlag(t))...).result(0, "").Detached.Runner.TypeName()
	n.eventually("the load", 2*time.Minute, func() bool { return len(n.reasonsOn("Deployment")) > 0 })
	assert.Contains(t, n.run("report", job).stderr, "still running")

	second := n.run(append(detach, imageFlag(t))...).result(0, "").Detached.Runner.TypeName()
	says := func(text string) func() bool {
		return func() bool { return strings.Contains(n.kubectl("logs", second), text) }
	}
	n.eventually("the second run to wait for the first", time.Minute, says("this one waits"))
	assert.Zero(t, n.run("schedule", "remove", job).exit)
	n.eventually("the second run's load", 2*time.Minute, says("Sending"))
	// The Role goes at once with the Job, so this run cannot clean up after itself.
	n.kubectl("delete", second)
	n.awaitNoRunner()
}
