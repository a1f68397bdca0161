package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// screenRows leaves a terminal of 24 rows one for the prompt.
const screenRows = 23

// stageDetail is which stages of a scale-up get a row.
type stageDetail int

const (
	allStages stageDetail = iota
	slowStages
	noStages
)

// layout is how much of a result is shown.
type layout struct {
	// curves is the number of sparklines, and tables that of a plan's tables.
	curves, tables int
	detail         stageDetail
	// The findings from first up to end are whole, and the others only named.
	first, end int
}

// screen is the result of a run in one screen. The findings that explain a verdict are always whole;
// the rows that are left go to the stages, to one curve, to tables, to more curves and then to the other findings.
func (p *page) screen(result *api.Result) {
	shown := explaining(result)
	for shown.detail < noStages && !shown.fits(result) {
		shown.detail++
	}
	for shown.curves, shown.tables = 1, len(digestOf(result).Tables); shown.tables > 0 && !shown.fits(result); {
		shown.tables--
	}
	for shown.curves = allCurves; shown.curves > 0 && !shown.fits(result); {
		shown.curves--
	}
	for ; shown.end < len(result.Findings) && narrow(result.Findings[shown.end].Fix); shown.end++ {
		more := shown
		if more.end++; !more.fits(result) {
			break
		}
	}
	shown.draw(p, result)
}

// explaining picks the findings that a verdict rests on: a fault and its cause, or one warning.
func explaining(result *api.Result) layout {
	switch findings := result.Findings; {
	case result.Verdict == api.Pass || len(findings) == 0:
		return layout{}
	case len(findings) == 1:
		return layout{end: 1}
	case strings.HasPrefix(findings[0].Message, result.Reason) && findings[0].Fix == "" && findings[1].Severity == findings[0].Severity:
		return layout{first: 1, end: 2} // The verdict has said the first.
	case findings[1].Severity != api.Critical:
		return layout{end: 1}
	default:
		return layout{end: 2}
	}
}

func (l layout) draw(p *page, result *api.Result) {
	p.brief, p.mostTables, p.detail = true, l.tables, l.detail
	p.verdict(result)
	p.sections(result)
	p.sparklines(result.Timeline, l.curves)
	p.findings(result.Findings[l.first:l.end])
	p.briefly(slices.Concat(result.Findings[:l.first], result.Findings[l.end:]))
}

func (l layout) fits(result *api.Result) bool {
	var text bytes.Buffer
	trial := newPage(&text)
	l.draw(trial, result)
	_ = trial.flush() // A buffer does not fail.
	return rowsOf(text.String()) <= screenRows
}

func rowsOf(text string) (rows int) {
	for line := range strings.Lines(text) {
		rows += 1 + max(0, len([]rune(line))-2)/pageWidth
	}
	return rows
}

func narrow(fix string) bool {
	return !slices.ContainsFunc(fixLines(fix), func(line string) bool { return len(line) > pageWidth-len(fixIndent) })
}

func (p *page) sparklines(timeline *api.Timeline, curves int) {
	if timeline == nil || curves == 0 {
		return
	}
	p.blank()
	for _, line := range sparklines(timeline, curves) {
		p.line(line)
	}
}

// briefly names findings, and the tables that were left out, in two lines at most.
func (p *page) briefly(findings []api.Finding) {
	var names []string
	for _, severity := range []api.Severity{api.Critical, api.Warning, api.Info} {
		var codes []string
		for _, finding := range findings {
			if finding.Severity == severity && !slices.Contains(codes, string(finding.Code)) {
				codes = append(codes, string(finding.Code))
			}
		}
		if len(codes) > 0 {
			codes[0] = string(severity) + ": " + codes[0]
		}
		names = append(names, codes...)
	}
	for _, table := range p.tables[p.mostTables:] {
		names = append(names, "figures by "+strings.ToLower(table[0][0]))
	}
	if len(names) == 0 {
		return
	}
	text := func(shown int) string {
		more := ""
		if shown < len(names) {
			more = fmt.Sprintf(" and %d more", len(names)-shown)
		}
		return strings.Join(names[:shown], ", ") + more + ". In full: -o wide"
	}
	shown := len(names)
	for shown > 1 && strings.Count(wordwrap.WrapString(text(shown), pageWidth-fieldWidth), "\n") > 1 {
		shown--
	}
	p.blank()
	p.field("Also", text(shown))
}
