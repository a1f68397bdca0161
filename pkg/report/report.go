// Package report writes a result in the formats that users ask for.
package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/metrics"
)

// Format is a value of --output.
type Format string

// The formats that every judging command has.
const (
	Table Format = "table"
	JSON  Format = "json"
	YAML  Format = "yaml"
)

// The formats of a run that have no file of their own.
const (
	// Wide is Table with nothing left out to fit a screen.
	Wide       Format = "wide"
	Prometheus Format = "prometheus"
)

// Write prints the result.
func Write(w io.Writer, format Format, result *api.Result) error {
	switch format {
	case Table, Wide:
		return writeTerminal(w, result, format == Wide)
	case HTML:
		return writeHTML(w, result)
	case Markdown:
		return writeMarkdown(w, result)
	case Prometheus:
		set := metrics.NewSet()
		set.Add(result)
		return set.Write(w)
	case JUnit:
		return writeJUnit(w, result)
	case SARIF:
		return writeSARIF(w, result)
	default:
		return WriteDocument(w, format, result)
	}
}

// WriteDocument prints any document as JSON or YAML.
func WriteDocument[Document any](w io.Writer, format Format, content Document) error {
	switch format {
	case JSON:
		return writeJSON(w, content)
	case YAML:
		return writeYAML(w, content)
	default:
		return fmt.Errorf("unknown format %q", format)
	}
}

func writeJSON[Document any](w io.Writer, document Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
