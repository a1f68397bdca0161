package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

// WriteCatalog lists plans.
func WriteCatalog(w io.Writer, format Format, catalog *plan.Catalog) error {
	if format != Table {
		return WriteDocument(w, format, catalog)
	}
	rows := [][]string{{"IDENTIFIER", "TIME", "PROTOCOL", "NAME"}}
	for _, each := range catalog.Plans {
		name := each.DisplayName
		if each.Deprecated {
			name += " (" + deprecation(each) + ")"
		}
		rows = append(rows, []string{each.Identifier, each.DurationTotal.String(), plan.LaneNames(each.ProtocolMix.Lanes()), name})
	}
	p := newPage(w)
	p.table(rows)
	return p.flush()
}

func deprecation(old plan.Plan) string {
	if old.ReplacedBy == "" {
		return "deprecated"
	}
	return "deprecated, replaced by " + old.ReplacedBy
}

// WritePlan shows one plan of a catalog of that version.
func WritePlan(w io.Writer, format Format, shown plan.Plan, version int) error {
	if format != Table {
		return WriteDocument(w, format, shown)
	}
	p := newPage(w)
	p.line(p.paint(bold, shown.Identifier) + "  " + Plain(shown.DisplayName))
	p.wrapped("", shown.Description)
	p.blank()
	p.drawShape(shown)
	p.blank()
	rows := [][]string{{"PHASE", "TIME", "PATTERN", "AGENTS (PLAYWRIGHT/K6)"}}
	for _, phase := range shown.Phases {
		rows = append(rows, []string{phase.Name, phase.Duration.String(), string(phase.Pattern), describeTargets(phase)})
	}
	p.table(rows)
	p.blank()
	p.planSettings(shown)
	p.field("Catalog", fmt.Sprintf("version %d", version))
	p.hash(shown.Hash)
	return p.flush()
}

func describeTargets(phase plan.Phase) (text string) {
	one := func(target *plan.Target) string {
		if target.Capacity > 0 {
			return fmt.Sprintf("%.4g%% of the knee", 100*target.Capacity)
		}
		return fmt.Sprintf("%d/%d", target.Playwright, target.K6)
	}
	switch {
	case phase.TargetMin != nil:
		text = fmt.Sprintf("%s to %s every %s", one(phase.TargetMin), one(phase.TargetMax), cmp.Or(phase.Period, phase.Duration))
	case phase.Target != nil:
		text = one(phase.Target)
	default:
		text = "as before"
	}
	if phase.Overload {
		text += " (overload, not judged)"
	}
	return text
}

func (p *page) planSettings(shown plan.Plan) {
	if shown.Deprecated {
		p.field("Status", deprecation(shown))
	}
	if shown.Prerequisite != "" {
		p.field("Follows", shown.Prerequisite)
	}
	cycle := "paced by the trace"
	if *shown.CycleSeconds > 0 {
		cycle = fmt.Sprintf("every %g s", *shown.CycleSeconds)
	}
	p.field("Cycle", fmt.Sprintf("%s, %s", cycle, shown.Strategy))
	mix, kinds := shown.PersonaMix, shown.PersonaMix.Archetypes
	p.field("Personas", fmt.Sprintf("synthetic %.3g (skin %g, mock %g, har %g, real_app %g), cloned %g",
		mix.SyntheticWeight, kinds.Skin, kinds.Mock, kinds.HAR, kinds.RealApp, mix.ClonedWeight))
	var lanes []string
	for _, lane := range shown.ProtocolMix.Lanes() {
		lanes = append(lanes, fmt.Sprintf("%s %g", plan.ProtocolName(lane.Protocol), lane.Share))
	}
	p.field("Protocols", strings.Join(lanes, ", "))
	sessions := "a full handshake for every request"
	if *shown.TLSSessionReuse {
		sessions = "sessions are reused"
	}
	p.field("TLS", fmt.Sprintf("%s; decrypt state: %s", sessions, shown.DecryptState))
	p.field("SLO", fmt.Sprintf("a p99 of %s", shown.SLO()))
}

// drawShape draws agents over time in block characters, each an eighth of a row high.
func (p *page) drawShape(shown plan.Plan) {
	const width, height, margin = 60, 8, 9
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	program := shown.Outline()
	peak := program.Shape().PeakRPS() * program.Cycle.Seconds()
	top := fmt.Sprintf("%.0f", peak)
	if shown.Relative() {
		top = fmt.Sprintf("%.0f%%", 100*peak/plan.OutlineKnee)
	}
	for row := height - 1; row >= 0; row-- {
		var line strings.Builder
		for column := range width {
			agents := agentsAt(program, program.Length()/(2*width)*time.Duration(2*column+1))
			eighths := int(math.Ceil(agents/peak*height*8 - 0.001))
			line.WriteRune(blocks[min(8, max(0, eighths-8*row))])
		}
		p.line(fmt.Sprintf("%*s │%s", margin-2, top, line.String()))
		top = ""
	}
	p.line(fmt.Sprintf("%*s └%s", margin-2, "0", strings.Repeat("─", width)))
	p.line(fmt.Sprintf("%*s%*s", margin+1, "0", width-1, plan.Duration(program.Length())))
}

func agentsAt(program *load.Program, at time.Duration) float64 {
	phase := program.PhaseAt(at)
	return program.Phases[phase].At(at - program.Start(phase)).Total()
}
