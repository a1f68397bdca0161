package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

type auditColumn struct {
	heading string
	cell    func(api.AuditWorkload) string
}

func (p *page) audit(audit *api.Audit) {
	if audit == nil {
		return
	}
	if len(audit.Workloads) > 0 {
		columns := auditColumns(audit)
		rows := [][]string{nil}
		for _, column := range columns {
			rows[0] = append(rows[0], column.heading)
		}
		for _, workload := range audit.Workloads {
			row := make([]string, len(columns))
			for i, column := range columns {
				row[i] = cmp.Or(column.cell(workload), "-")
			}
			rows = append(rows, row)
		}
		p.columns(rows)
	}
	if audit.Node != nil {
		p.nodeDrain(audit.Node)
	}
}

func auditColumns(audit *api.Audit) []auditColumn {
	columns := []auditColumn{
		{"WORKLOAD", func(w api.AuditWorkload) string { return w.Object }},
		{"PODS", func(w api.AuditWorkload) string { return optional(w.Replicas) }},
		{"SCALES", func(w api.AuditWorkload) string {
			if w.Autoscaler == "" {
				return ""
			}
			return optional(w.MinReplicas) + "-" + optional(w.MaxReplicas)
		}},
	}
	if slices.Contains(audit.Checks, "pdb") {
		columns = append(columns,
			auditColumn{"BUDGET", budgetsCell},
			auditColumn{"EVICTIONS NOW", func(w api.AuditWorkload) string { return optional(w.AllowedNow) }},
			auditColumn{"AT MINIMUM", func(w api.AuditWorkload) string { return optional(w.AllowedAtMinimum) }})
	}
	if slices.ContainsFunc(audit.Workloads, func(w api.AuditWorkload) bool { return w.FastestScaleUp != nil }) {
		columns = append(columns, auditColumn{"FASTEST TO MAXIMUM", fastestCell})
	}
	return columns
}

func optional(number *int) string {
	if number == nil {
		return ""
	}
	return strconv.Itoa(*number)
}

func budgetsCell(w api.AuditWorkload) string {
	switch len(w.Budgets) {
	case 0:
		return ""
	case 1:
		return w.Budgets[0].Name + " (" + w.Budgets[0].Rule + ")"
	case 2:
		return w.Budgets[0].Name + ", " + w.Budgets[1].Name
	default:
		return fmt.Sprintf("%s and %d more", w.Budgets[0].Name, len(w.Budgets)-1)
	}
}

func fastestCell(w api.AuditWorkload) string {
	switch {
	case w.FastestScaleUp == nil:
		return ""
	case w.FastestScaleUp.Seconds == nil:
		return "over a day"
	default:
		return (time.Duration(*w.FastestScaleUp.Seconds) * time.Second).String()
	}
}

func (p *page) nodeDrain(node *api.NodeDrain) {
	answer := "no budget would hang it"
	if node.Hangs {
		answer = "it would hang"
	}
	p.blank()
	p.wrapped("", fmt.Sprintf("Draining node %s: %s. Pods to evict: %d.", node.Name, answer, node.Pods))
	if len(node.Held) == 0 {
		return
	}
	rows := [][]string{{"POD", "DRAIN", "WHY"}}
	for _, pod := range node.Held {
		rows = append(rows, []string{pod.Object, string(pod.Hold), pod.Reason})
	}
	p.columns(rows)
}
