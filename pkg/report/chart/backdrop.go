package chart

import (
	"slices"

	"github.com/go-analyze/charts/chartdraw"
	"github.com/go-analyze/charts/chartdraw/drawing"
)

const (
	labelRows, labelHeight = 4, 15
	// letterWidth is generous, since the reader's browser chooses the font.
	letterWidth = 7
)

// frame is the area inside a chart's margins.
type frame struct {
	chartdraw.Renderer
	box  chartdraw.Box
	x, y chartdraw.Range
}

// layer is a series that draws what it likes.
type layer struct {
	chartdraw.ContinuousSeries
	draw func(frame)
}

func (l layer) Render(r chartdraw.Renderer, box chartdraw.Box, x, y chartdraw.Range, _ chartdraw.Style) {
	l.draw(frame{r, box, x, y})
}

func (f frame) column(x float64) int {
	return f.box.Left + f.x.Translate(min(max(x, f.x.GetMin()), f.x.GetMax()))
}

func (f frame) stroke(pen Pen, x0, y0, x1, y1 int) {
	pen.style().GetStrokeOptions().WriteDrawingOptionsToRenderer(f)
	f.MoveTo(x0, y0)
	f.LineTo(x1, y1)
	f.Stroke()
	f.ResetStyle()
}

func textStyle() chartdraw.Style {
	colour := drawing.ColorFromHex(ink)
	return chartdraw.Style{
		StrokeColor: colour, StrokeWidth: 1,
		FontStyle: chartdraw.FontStyle{Font: chartdraw.GetDefaultFont(), FontSize: fontSize, FontColor: colour},
	}
}

func (f frame) text(text string, x, y int) { chartdraw.Draw.Text(f, text, x, y, textStyle()) }

func (f frame) axisBelow(axis Axis) {
	chartdraw.XAxis{GridMajorStyle: chartdraw.Hidden(), GridMinorStyle: chartdraw.Hidden()}.Render(f, f.box, f.x, textStyle(), axis.ticks)
}

func (c Chart) drawBackdrop(f frame, labels []label) {
	for _, shade := range c.Shades {
		box := chartdraw.Box{Left: f.column(shade.From), Right: f.column(shade.To) - 1, Top: f.box.Top, Bottom: f.box.Bottom}
		chartdraw.Draw.Box(f, box, chartdraw.Style{FillColor: drawing.ColorFromHex(shadeInk)})
	}
	for _, tick := range c.Y.ticks {
		row := f.box.Bottom - f.y.Translate(tick.Value)
		f.stroke(Pen{Colour: gridInk, Width: 1}, f.box.Left, row, f.box.Right, row)
	}
	f.axisBelow(c.X)
	chartdraw.YAxis{
		AxisType: chartdraw.YAxisSecondary, // The one on the left.
		Zero:     chartdraw.GridLine{Style: chartdraw.Hidden()}, GridMajorStyle: chartdraw.Hidden(), GridMinorStyle: chartdraw.Hidden(),
	}.Render(f, f.box, f.y, textStyle(), c.Y.ticks)
	for _, rule := range c.Rules {
		f.stroke(rule.Pen, f.column(rule.X), f.box.Top, f.column(rule.X), f.box.Bottom)
	}
	for _, each := range labels {
		baseline := f.box.Top - 6 - each.row*labelHeight
		f.stroke(each.pen, each.anchor, baseline-10, each.anchor, f.box.Top)
		f.text(each.text, each.left, baseline)
	}
}

type label struct {
	text                     string
	pen                      Pen
	anchor, left, right, row int
}

// placeLabels puts each label in the lowest row where it touches no other, and leaves out those
// that fit in none. It goes from right to left, so that no label's stalk crosses another's text.
func (c Chart) placeLabels() (placed []label, top int) {
	x := c.X.span()
	x.SetDomain(width - leftMargin - rightMargin)
	f := frame{box: chartdraw.Box{Left: leftMargin}, x: x}
	var wanted []label
	for _, shade := range c.Shades {
		wanted = append(wanted, label{text: shade.Label, pen: Pen{Colour: gridInk, Width: 1}, anchor: f.column(shade.From)})
	}
	for _, rule := range c.Rules {
		wanted = append(wanted, label{text: rule.Label, pen: rule.Pen, anchor: f.column(rule.X)})
	}
	slices.SortStableFunc(wanted, func(x, y label) int { return y.anchor - x.anchor })

	top = topMargin
	for _, each := range wanted {
		length := letterWidth * len([]rune(each.text))
		if each.left = each.anchor + 4; each.left+length > width {
			each.left = each.anchor - 4 - length
		}
		each.right = each.left + length
		for _, other := range placed {
			if each.left-6 < other.right && other.left-6 < each.right {
				each.row = max(each.row, other.row+1)
			}
		}
		if each.text != "" && each.row < labelRows {
			placed, top = append(placed, each), max(top, topMargin+(each.row+1)*labelHeight)
		}
	}
	return placed, top
}
