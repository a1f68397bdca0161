package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// HTML is one page that loads nothing.
const HTML Format = "html"

//go:embed html.tmpl
var htmlTemplate string

func writeHTML(w io.Writer, result *api.Result) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"plain": Plain, "lines": plainLines, "lower": strings.ToLower,
		"timeFigures": timeFigures, "podFigure": podFigure, "kneeFigure": kneeFigure, "axisNote": axisNote,
	}).Parse(htmlTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, digestOf(result))
}
