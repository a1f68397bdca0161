package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/har"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// personaReader reads --personas and --har. Its errors quote no value of a request, as one may be a secret.
type personaReader struct {
	keepCredentials bool
	notes           io.Writer
}

func (r personaReader) read(path string) ([]scalevalidation.Persona, error) {
	text, err := readTextFlag("--personas", path)
	if err != nil {
		return nil, err
	}
	personas, err := r.parse(text, newMixReader(path, load.HTTP1))
	if err != nil {
		return nil, fmt.Errorf("--personas %s: %w", path, err)
	}
	return personas, nil
}

func (r personaReader) readTrace(path string) ([]scalevalidation.Persona, error) {
	trace, err := r.trace(path)
	if err != nil {
		return nil, fmt.Errorf("--har %w", err)
	}
	return []scalevalidation.Persona{{Name: filepath.Base(path), Kind: string(plan.HAR), HAR: trace}}, nil
}

// trace keeps only what will be sent, since it may travel into the cluster.
func (r personaReader) trace(path string) (text scalevalidation.Text, err error) {
	file, err := os.Open(path)
	if err != nil {
		return text, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	trace, err := har.Read(file, r.keepCredentials)
	if err != nil {
		return text, fmt.Errorf("%s: %w", path, err)
	}
	if trace.Dropped > 0 {
		fmt.Fprintf(r.notes, "%s: cookies and credentials left out: %d. --har-keep-credentials sends them.\n", report.Plain(path), trace.Dropped)
	}
	if trace.Skipped > 0 {
		fmt.Fprintf(r.notes, "%s: entries passed over as they are not HTTP requests: %d.\n", report.Plain(path), trace.Skipped)
	}
	return scalevalidation.Text{Value: string(trace.Archive())}, nil
}

func (r personaReader) parse(text []byte, requests *mixReader) (personas []scalevalidation.Persona, err error) {
	documents, err := requests.documents(text)
	if err != nil {
		return nil, err
	}
	var cast []plan.Persona
	for _, document := range documents {
		top, err := knownFields(document, "personas")
		if err != nil {
			return nil, err
		}
		for _, node := range top["personas"].Content {
			persona, err := r.persona(node, requests)
			personas, cast = append(personas, persona), append(cast, plan.Persona{Name: persona.Name, Kind: plan.Kind(persona.Kind)})
			if err = cmp.Or(err, plan.CheckNewest(cast)); err != nil {
				return nil, fmt.Errorf("the persona at line %d: %w", node.Line, err)
			}
		}
	}
	if personas == nil {
		return nil, errors.New("it has no list of personas")
	}
	return personas, nil
}

func (r personaReader) persona(node *yaml.Node, requests *mixReader) (persona scalevalidation.Persona, err error) {
	fields, err := knownFields(node, "name", "kind", "requests", "har")
	if err != nil {
		return persona, err
	}
	persona.Name, persona.Kind = strings.TrimSpace(fields["name"].Value), strings.ToLower(strings.TrimSpace(fields["kind"].Value))
	trace, listed := fields["har"].Value, fields["requests"]
	switch {
	case persona.Name == "":
		return persona, errors.New("it needs a name")
	case !slices.Contains(plan.Kinds(), plan.Kind(persona.Kind)):
		return persona, fmt.Errorf("its kind must be one of %s", plan.Kinds())
	case (trace == "") == (listed.Kind != yaml.SequenceNode):
		return persona, errors.New("it needs either a list of requests or a har file")
	case trace != "":
		persona.HAR, err = r.trace(requests.beside(trace))
		return persona, err
	}
	first := len(requests.requests)
	for _, entry := range listed.Content {
		if _, err = knownFields(entry, "method", "path", "headers", "body", "bodyFile"); err == nil {
			err = requests.add(entry)
		}
		if err != nil {
			return persona, fmt.Errorf("the request at line %d: %w", entry.Line, err)
		}
	}
	if persona.Requests = scalevalidation.RequestsOf(requests.requests[first:]); len(persona.Requests) == 0 {
		return persona, errors.New("it lists no request")
	}
	return persona, nil
}
