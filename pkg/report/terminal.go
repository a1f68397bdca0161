package report

import (
	"fmt"
	"io"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func writeTerminal(w io.Writer, result *api.Result) error {
	if len(result.Experiments) > 0 {
		return writeExperiments(w, result)
	}
	if len(result.Results) > 0 {
		return writeSeveral(w, result)
	}
	page := newPage(w)
	page.verdict(result)
	page.run(result)
	page.chaos(result)
	page.audit(result.Audit)
	page.findings(result.Findings)
	page.dryRun(result.DryRun)
	page.detached(result.Detached)
	return page.flush()
}

func (p *page) findings(findings []api.Finding) {
	for _, finding := range findings {
		p.blank()
		p.line(p.paint(severityColour(finding.Severity), string(finding.Severity)) + "  " +
			p.paint(bold, Plain(string(finding.Code))) + "  " + Plain(finding.Object))
		if finding.File != "" {
			p.line(fmt.Sprintf("  %s:%d", Plain(finding.File), finding.Line))
		}
		p.wrapped("  ", finding.Message)
		p.fix(finding.Fix)
	}
}

func (p *page) verdict(result *api.Result) {
	if result.Verdict == "" { // The run was left to the cluster.
		p.wrapped("", result.Reason)
		return
	}
	label := Plain(string(result.Verdict)) + ": "
	p.hanging(p.paint(verdictColour(result.Verdict), label), len(label), result.Reason)
}

func verdictColour(verdict api.Verdict) style {
	switch verdict {
	case api.Pass:
		return green
	case api.Warn, api.Inconclusive:
		return yellow
	default:
		return red
	}
}

func severityColour(severity api.Severity) style {
	switch severity {
	case api.Critical:
		return red
	case api.Warning:
		return yellow
	default:
		return bold
	}
}
