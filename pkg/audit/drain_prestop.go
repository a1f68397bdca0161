package audit

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const (
	// endpointLagSeconds is the pause that the fix gives proxies to stop sending to a deleted pod.
	endpointLagSeconds = 5
	// shutdownSeconds is what a fix leaves the server after its preStop hook.
	shutdownSeconds = 10
)

func preStop(container corev1.Container) *corev1.LifecycleHandler {
	return ptr.Deref(container.Lifecycle, corev1.Lifecycle{}).PreStop
}

func graceSeconds(pod *corev1.PodSpec) int64 {
	return ptr.Deref(pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
}

func (a *auditor) judgePreStop(w *workload, services []*corev1.Service) {
	pod := &w.Template.Spec
	container, _ := server(pod, services)
	if len(services) == 0 || preStop(container) != nil {
		return
	}
	spec := fmt.Sprintf(`"containers":[{"name":%s,"lifecycle":{"preStop":{"sleep":{"seconds":%d}}}}]`, toJSON(container.Name), endpointLagSeconds)
	if grace := graceSeconds(pod); grace < endpointLagSeconds+shutdownSeconds {
		spec += fmt.Sprintf(`,"terminationGracePeriodSeconds":%d`, max(grace, 1)+endpointLagSeconds)
	}
	a.report(w.subject(), api.Finding{Code: MissingPreStop, Severity: api.Warning, Fix: a.patchPod(w, "{"+spec+"}"),
		Message: fmt.Sprintf("Container %s has no preStop hook, so it gets SIGTERM while requests still arrive through %s. They fail unless the server goes on accepting for a few seconds.",
			container.Name, serviceNames(services))})
}

func (a *auditor) judgeGrace(w *workload) {
	pod := &w.Template.Spec
	slowest := slices.MaxFunc(running(pod), func(x, y corev1.Container) int { return int(sleepSeconds(preStop(x)) - sleepSeconds(preStop(y))) })
	sleep, grace := sleepSeconds(preStop(slowest)), graceSeconds(pod)
	if sleep == 0 || sleep < grace {
		return
	}
	a.report(w.subject(), api.Finding{Code: PreStopExceedsGrace, Severity: api.Warning,
		Message: fmt.Sprintf("The preStop hook of container %s sleeps %d s of a %d s grace period, so the server is killed with next to no time to shut down.", slowest.Name, sleep, grace),
		Fix:     a.patchPod(w, fmt.Sprintf(`{"terminationGracePeriodSeconds":%d}`, sleep+shutdownSeconds))})
}

// sleepSeconds is the least time that a hook takes, as far as it shows.
func sleepSeconds(hook *corev1.LifecycleHandler) int64 {
	switch {
	case hook == nil:
		return 0
	case hook.Sleep != nil:
		return hook.Sleep.Seconds
	case hook.Exec == nil:
		return 0
	}
	words := hook.Exec.Command
	if len(words) >= 3 && strings.HasPrefix(words[1], "-") && strings.HasSuffix(words[1], "c") {
		words = words[2:3] // sh -c SCRIPT
	}
	var total time.Duration
	for statement := range strings.FieldsFuncSeq(strings.ReplaceAll(strings.Join(words, " "), "&&", ";"), func(r rune) bool { return r == ';' || r == '\n' }) {
		fields := strings.Fields(statement)
		if len(fields) > 0 && slices.Contains([]string{"if", "while", "until", "for", "case"}, fields[0]) {
			break // What follows may not run.
		}
		if len(fields) == 2 && path.Base(fields[0]) == "sleep" {
			total += parseSleep(fields[1])
		}
	}
	return int64(total.Seconds())
}

// parseSleep reads sleep's argument: seconds, or a number with a unit.
func parseSleep(text string) time.Duration {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, _ := time.ParseDuration(text) // A variable counts as 0.
	return duration
}
