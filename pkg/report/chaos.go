package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func (p *page) chaos(result *api.Result) {
	chaos := result.Chaos
	if chaos == nil || chaos.LowestReady == nil && chaos.Experiment == "" {
		return
	}
	if result.Traffic == nil { // The traffic's section has said where.
		p.blank()
		p.field("Workload", describeWorkload(result.Run))
	}
	if chaos.Experiment != "" {
		p.field("Manifest", chaos.Experiment)
	}
	if chaos.LowestReady == nil {
		return
	}
	if chaos.Fault == api.PodKill {
		p.field("Fault", fmt.Sprintf("%s (%s), which left %d of %d pods Ready", strings.Join(chaos.Removed, ", "), chaos.Method, *chaos.LowestReady, chaos.OriginalReplicas))
	} else {
		p.scaleZero(chaos)
	}
	if chaos.RecoverySeconds != nil {
		p.field("Recovery", fmt.Sprintf("%.1f s of the %g s allowed", *chaos.RecoverySeconds, chaos.RecoveryTimeoutSeconds))
	}
	if chaos.ClientOutageSeconds != nil {
		p.field("Clients", fmt.Sprintf("requests failed for %.1f s", *chaos.ClientOutageSeconds))
	}
	if chaos.ChecksPassed > 0 {
		p.field("Checks", fmt.Sprintf("%d held before and after", chaos.ChecksPassed))
	}
}

func (p *page) scaleZero(chaos *api.Chaos) {
	pods := fmt.Sprintf("no fewer than %d stayed Ready", *chaos.LowestReady)
	if *chaos.LowestReady == 0 {
		pods = "none was Ready" + after(chaos.PodsGoneSeconds)
	}
	if chaos.PodsExitedSeconds != nil {
		pods += ", and they had exited" + after(chaos.PodsExitedSeconds)
	}
	p.field("Fault", fmt.Sprintf("scaled from %s to 0; %s", api.Plural(chaos.OriginalReplicas, "pod"), pods))
	if chaos.OwnerReported != "" {
		p.field("Owner", "said "+chaos.OwnerReported+after(chaos.OwnerReportedSeconds))
	}
	if chaos.RestoredBy != "" {
		p.field("Restored", strings.TrimSpace(fmt.Sprintf("by %s %s", chaos.RestoredBy, chaos.Writer))+after(chaos.RestoredSeconds))
	}
}

func after(seconds *float64) string {
	if seconds == nil {
		return ""
	}
	return fmt.Sprintf(" after %.1f s", *seconds)
}

// WriteInjections prints what `chaos status` found. now is the cluster's time.
func WriteInjections(w io.Writer, format Format, injections []api.Injection, now time.Time) error {
	if format != Table {
		return WriteDocument(w, format, api.Injections{FormatVersion: api.FormatVersion, Injections: injections})
	}
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "STATE", "REPLICAS", "ORIGINAL", "RUN", "EXPIRES"}}
	for _, each := range injections {
		original, expires := "-", "-"
		if each.OriginalReplicas != nil {
			original = strconv.Itoa(int(*each.OriginalReplicas))
		}
		switch left := each.Expires.Sub(now).Round(time.Second); {
		case each.Expires.IsZero() && each.State != api.Armed:
			expires = "never"
		case each.Expires.IsZero():
		case left >= 0:
			expires = "in " + left.String()
		default:
			expires = left.Abs().String() + " ago"
		}
		rows = append(rows, []string{each.Workload.Namespace, each.Workload.TypeName(), string(each.State), strconv.Itoa(int(each.Replicas)), original, cmp.Or(each.Run, "-"), expires})
	}
	page := newPage(w)
	page.table(rows)
	return page.flush()
}
