package report

import (
	"fmt"
	"io"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// writeTerminal fits the result of a run to one screen, unless it is to be wide.
func writeTerminal(w io.Writer, result *api.Result, wide bool) error {
	if len(result.Results) > 0 {
		return writeSeveral(w, result, wide)
	}
	page := newPage(w)
	if result.Timeline != nil && !wide {
		page.screen(result)
		return page.flush()
	}
	page.verdict(result)
	page.sections(result)
	page.sparklines(result.Timeline, allCurves)
	page.findings(result.Findings)
	page.dryRun(result.DryRun)
	page.detached(result.Detached)
	return page.flush()
}

// writeSeveral prints each result under its name, and the verdict on them all last.
func writeSeveral(w io.Writer, all *api.Result, wide bool) error {
	for _, result := range all.Results {
		fmt.Fprintln(w, "==", Plain(subject(result)))
		if err := writeTerminal(w, result, wide); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	return writeTerminal(w, &api.Result{Verdict: all.Verdict, Reason: all.Reason}, wide)
}

// sections are also what the page and Markdown say of a result: its fields and its tables.
func (p *page) sections(result *api.Result) {
	p.run(result)
	p.plan(result.Plan)
	p.chaos(result)
	p.audit(result.Audit)
	p.comparison(result.Comparison)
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
	if text := caveat(result); text != "" {
		p.wrapped("", text)
	}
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
