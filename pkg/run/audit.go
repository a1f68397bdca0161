package run

import (
	"cmp"
	"context"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/inventory"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// auditLimit bounds the listing, which the verdict does not need.
const auditLimit = 20 * time.Second

// audit lists the workload's surroundings now, before a generator's pod is among them. The function
// that it returns judges them at the replica count that the run has come to.
func (v *validation) audit(ctx context.Context) (judge func()) {
	ctx, cancel := context.WithTimeout(ctx, auditLimit)
	defer cancel()
	snapshot, err := inventory.ForWorkload(ctx, v.cluster, v.Target.ObjectRef)
	return func() {
		switch {
		case !v.sentLoad:
		case err != nil:
			v.notChecked("The workload was not audited: " + err.Error() + ".")
		default:
			replicas := cmp.Or(ask(v.journal, (*analyze.Analysis).Replicas), v.workload.Replicas)
			v.Add(&record.Findings{Findings: audit.AtReplicas(snapshot, v.Target.ObjectRef, int(replicas))})
		}
	}
}
