package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func (p *page) dryRun(plan *api.DryRun) {
	if plan == nil {
		return
	}
	workload := plan.Target.String()
	if plan.Context != "" {
		workload += " in context " + plan.Context
	}
	judged := "the traffic alone"
	if plan.SLASeconds > 0 {
		judged = fmt.Sprintf("the scale-up against an SLA of %s, and the traffic", time.Duration(plan.SLASeconds*float64(time.Second)))
	}
	p.blank()
	for _, field := range [][2]string{
		{"Workload", workload}, {"Requests", cmp.Or(plan.URL, plan.Destination) + ", over " + plan.Protocol}, {"Load", plan.Description},
		{"Judges", judged}, {"Deletion", plan.Disruption}, {"Schedule", plan.Schedule},
	} {
		if field[1] != "" {
			p.field(field[0], field[1])
		}
	}
	if len(plan.Objects) > 0 {
		p.blank()
		p.line("It would create:")
	}
	for _, object := range plan.Objects {
		text, _ := yaml.JSONToYAML(object) // It was encoded from an API object.
		p.line("---")
		for line := range strings.Lines(string(text)) {
			p.line(Plain(line))
		}
	}
}

func (p *page) detached(detached *api.Detached) {
	if detached != nil {
		p.blank()
		// Commands are never wrapped.
		p.line("Result    " + Plain(detached.Report))
		p.line("Stop      " + Plain(detached.Stop))
	}
}
