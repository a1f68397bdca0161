package schedule

import (
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// ManagerRights lists what it takes to install, list, suspend, resume and remove the schedule of a
// file, and to fetch its reports. Nobody can grant a right that they lack, so the run's own are among them.
func ManagerRights(v run.Validation) []kube.Right {
	installer := Runner{timetable: &scalevalidation.Timetable{}}
	return slices.Concat(v.Rights(), installer.installerRights(), []kube.Right{
		{Group: "batch", Resource: "cronjobs", Verbs: []string{"list"}},
		{Group: "batch", Resource: "jobs", Verbs: []string{"list"}},
		{Resource: "configmaps", Verbs: []string{"create", "get"}},
		{Resource: "pods", Verbs: []string{"delete"}},
	})
}
