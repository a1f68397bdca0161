// Package chart draws SVG for a page. Every chart has the same margins, so that charts with one
// time axis line up, and every pen has a dash of its own, so that none depends on colour.
package chart

import (
	"html/template"
	"strings"

	"github.com/go-analyze/charts/chartdraw"
	"github.com/go-analyze/charts/chartdraw/drawing"
)

const (
	width, leftMargin, rightMargin = 960, 64, 28
	topMargin, bottomMargin        = 8, 26
	fontSize                       = 9

	ink, gridInk, shadeInk = "333a42", "e3e6ea", "eceff3"
)

// Pen is how a line is drawn.
type Pen struct {
	// Colour is six hexadecimal digits.
	Colour string
	Width  float64
	Dash   []float64
	// Dots marks each point.
	Dots bool
}

// Point is a place on a chart.
type Point struct{ X, Y float64 }

// Line is one series, in the stretches in which it is known.
type Line struct {
	Name string
	Pen
	Stretches [][]Point
}

// Rule is a vertical line, and Shade a stretch behind the lines.
type (
	Rule struct {
		X     float64
		Label string
		Pen
	}
	Shade struct {
		From, To float64
		Label    string
	}
)

// Chart is lines on two axes.
type Chart struct {
	Height int
	X, Y   Axis
	Lines  []Line
	Rules  []Rule
	Shades []Shade
	// Labelled writes the labels of rules and shades above the chart.
	Labelled bool
}

// SVG draws the chart. The library escapes its text.
func (c Chart) SVG() (template.HTML, error) {
	var labels []label
	top := topMargin
	if c.Labelled {
		labels, top = c.placeLabels()
	}
	series := []chartdraw.Series{layer{draw: func(f frame) { c.drawBackdrop(f, labels) }}}
	for _, line := range c.Lines {
		for _, stretch := range line.Stretches {
			drawn := chartdraw.ContinuousSeries{Style: line.style()}
			for _, point := range stretch {
				drawn.XValues, drawn.YValues = append(drawn.XValues, point.X), append(drawn.YValues, c.Y.place(point.Y))
			}
			series = append(series, drawn)
		}
	}
	return render(c.X, c.Y, chartdraw.Box{Top: top, Left: leftMargin}, c.Height, series...)
}

func render(x, y Axis, margin chartdraw.Box, height int, series ...chartdraw.Series) (template.HTML, error) {
	margin.Right, margin.Bottom, margin.IsSet = rightMargin, bottomMargin, true
	var svg strings.Builder
	err := chartdraw.Chart{
		Width: width, Height: margin.Top + height + margin.Bottom, Background: chartdraw.Style{Padding: margin}, Series: series,
		// The library would fit the margins to the labels of its axes, so a layer draws those.
		XAxis:          chartdraw.XAxis{Style: chartdraw.Hidden(), Range: x.span()},
		YAxis:          chartdraw.YAxis{Style: chartdraw.Hidden(), Range: y.span()},
		YAxisSecondary: chartdraw.HideYAxis(),
	}.Render(chartdraw.SVG, &svg)
	return template.HTML(svg.String()), err
}

func (p Pen) style() chartdraw.Style {
	colour := drawing.ColorFromHex(p.Colour)
	style := chartdraw.Style{StrokeColor: colour, StrokeWidth: p.Width, StrokeDashArray: p.Dash}
	if p.Dots {
		style.DotColor, style.DotWidth = colour, 2+p.Width/2
	}
	return style
}

// Key draws a short stroke of the pen, for a legend.
func (p Pen) Key() (template.HTML, error) {
	r := chartdraw.SVG(32, 10)
	frame{Renderer: r}.stroke(p, 0, 5, 32, 5)
	var svg strings.Builder
	err := r.Save(&svg)
	return template.HTML(svg.String()), err
}
