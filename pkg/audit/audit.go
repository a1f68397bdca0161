// Package audit judges disruption budgets, autoscaling, draining and DNS from a snapshot of objects.
package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// Check is a group of rules.
type Check string

// The checks.
const (
	PDB   Check = "pdb"
	HPA   Check = "hpa"
	Drain Check = "drain"
	DNS   Check = "dns"
)

// AllChecks returns every check.
func AllChecks() []Check { return []Check{PDB, HPA, Drain, DNS} }

// Options say what to judge. Target, Selector and Node narrow what is reported, never what is counted.
type Options struct {
	Checks []Check
	// Target is one workload, budget or autoscaler.
	Target *api.ObjectRef
	// Selector is matched against a workload's labels together with its pod template's.
	Selector labels.Selector
	// Node asks whether draining that node would hang.
	Node string
	// SLA, if set, is the time allowed for scaling from the minimum to the maximum.
	SLA time.Duration
	// replicas stands in for the target's own count.
	replicas *int
}

// Has reports whether the check is to run.
func (o Options) Has(check Check) bool { return slices.Contains(o.Checks, check) }

// auditor is one audit under way.
type auditor struct {
	Options
	snapshot *model.Snapshot
	result   *api.Result
	// judged counts the objects in scope.
	judged int
	// fragments caches the YAML of patches, most of which repeat.
	fragments map[string]string
}

// Run judges the snapshot.
func Run(snapshot *model.Snapshot, options Options) *api.Result {
	a := &auditor{Options: options, snapshot: snapshot, result: api.NewResult(), fragments: map[string]string{}}
	section := &api.Audit{Workloads: []api.AuditWorkload{}}
	a.result.Audit = section
	for _, check := range options.Checks {
		section.Checks = append(section.Checks, string(check))
	}
	for _, kind := range slices.Sorted(maps.Keys(snapshot.Unlisted)) {
		a.result.Add(snapshot.Unlisted[kind])
	}
	namespaces := link(snapshot)
	for _, ns := range namespaces {
		a.judgeNamespace(ns)
	}
	if a.Node != "" {
		a.judgeNode(namespaces)
	}
	severities := []api.Severity{api.Critical, api.Warning, api.Info}
	slices.SortStableFunc(a.result.Findings, func(x, y api.Finding) int {
		return cmp.Compare(slices.Index(severities, x.Severity), slices.Index(severities, y.Severity))
	})
	section.Waived = len(section.WaivedFindings)
	a.conclude()
	return a.result
}

func (a *auditor) judgeNamespace(ns *namespace) {
	for _, w := range ns.workloads {
		w.settle(a.snapshot.Live)
		if a.replicas != nil && a.isTarget(&w.Object) {
			w.count = *a.replicas
		}
	}
	ns.matchBudgets()
	a.markScope(ns)
	if a.Has(PDB) {
		a.judgeBudgets(ns)
	}
	if a.Has(HPA) {
		a.judgeAutoscalers(ns)
	}
	if a.Has(Drain) {
		a.judgeDraining(ns)
	}
	for _, w := range ns.workloads {
		if !w.inScope {
			continue
		}
		if a.Has(DNS) {
			a.judgeDNS(w)
		}
		// Finished Jobs and stray pods would crowd the table, unless a budget holds them.
		if !w.transient() && w.Kind != model.KindPod || len(w.budgets) > 0 || a.Target != nil {
			a.result.Audit.Workloads = append(a.result.Audit.Workloads, a.row(w))
		}
	}
}

func (a *auditor) conclude() {
	count := map[api.Severity]int{}
	unchecked := 0
	for _, finding := range a.result.Findings {
		if finding.Code == api.NotChecked {
			unchecked++
		} else {
			count[finding.Severity]++
		}
	}
	summary := fmt.Sprintf("%d critical, %s, %d info and %d waived in %s.", count[api.Critical], api.Plural(count[api.Warning], "warning"),
		count[api.Info], a.result.Audit.Waived, api.Plural(len(a.result.Audit.Workloads), "workload"))
	if unchecked > 0 {
		summary += fmt.Sprintf(" %s could not be checked.", api.Plural(unchecked, "thing"))
	}
	switch {
	case count[api.Critical] > 0:
		a.result.Judge(api.Fail, summary)
	case unchecked > 0:
		a.result.Judge(api.Inconclusive, summary)
	case a.judged == 0 && a.result.Audit.Node == nil:
		a.result.Judge(api.Inconclusive, "Found no workload, budget or autoscaler to judge. Check the namespace, the selector or the files.")
	case count[api.Warning] > 0:
		a.result.Judge(api.Warn, summary)
	default:
		a.result.Judge(api.Pass, summary)
	}
}

// unlisted reports whether any of the kinds could not be listed, so that its absence proves nothing.
func (a *auditor) unlisted(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool {
		_, ok := a.snapshot.Unlisted[kind]
		return ok
	})
}
