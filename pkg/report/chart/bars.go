package chart

import (
	"html/template"

	"github.com/go-analyze/charts/chartdraw"
	"github.com/go-analyze/charts/chartdraw/drawing"
)

const (
	barRow, barHeight = 24, 16
	barLabelLetters   = 30
)

// Bar is a row of parts that lie end to end, from zero.
type Bar struct {
	Label string
	Parts []Part
	// Note is written after its end.
	Note string
}

// Part is a piece of a bar. Its text is written inside it where there is room.
type Part struct {
	Seconds      float64
	Text, Colour string
}

// Bars draws one row for each.
func Bars(bars []Bar) (template.HTML, error) {
	var longest float64
	for _, bar := range bars {
		var length float64
		for _, part := range bar.Parts {
			length += part.Seconds
		}
		if bar.Note != "" {
			length *= 1.2
		}
		longest = max(longest, length)
	}
	x := Linear(longest, 0.1, " s")
	margin := chartdraw.Box{Top: topMargin, Left: barLabelLetters*letterWidth + 10}
	return render(x, Linear(1, 1, ""), margin, len(bars)*barRow, layer{draw: func(f frame) {
		f.axisBelow(x)
		for i, bar := range bars {
			f.bar(bar, f.box.Top+i*barRow)
		}
	}})
}

func (f frame) bar(bar Bar, top int) {
	// The names of a workload's pods differ at their ends.
	if letters := []rune(bar.Label); len(letters) > barLabelLetters {
		bar.Label = "…" + string(letters[len(letters)-barLabelLetters+1:])
	}
	f.text(bar.Label, 0, top+barHeight-4)
	var at float64
	for _, part := range bar.Parts {
		box := chartdraw.Box{Left: f.column(at), Right: f.column(at + part.Seconds), Top: top, Bottom: top + barHeight}
		chartdraw.Draw.Box(f, box, chartdraw.Style{FillColor: drawing.ColorFromHex(part.Colour), StrokeColor: drawing.ColorFromHex(ink), StrokeWidth: 0.7})
		if box.Right-box.Left > letterWidth*len(part.Text) {
			f.text(part.Text, box.Left+4, box.Bottom-4)
		}
		at += part.Seconds
	}
	if bar.Note != "" {
		f.text(bar.Note, f.column(at)+4, top+barHeight-4)
	}
}
