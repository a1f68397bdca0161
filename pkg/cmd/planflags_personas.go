package cmd

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/har"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// personaReader reads --personas and --har. Its errors quote no value of a request, as one may be a secret.
type personaReader struct {
	keepCredentials bool
	notes           io.Writer
}

func (r personaReader) readTrace(path string) ([]plan.Persona, error) {
	persona := plan.Persona{Name: filepath.Base(path), Kind: plan.HAR}
	if err := r.addTrace(&persona, path); err != nil {
		return nil, fmt.Errorf("--har %w", err)
	}
	return []plan.Persona{persona}, nil
}

func (r personaReader) addTrace(persona *plan.Persona, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	trace, err := har.Read(file, r.keepCredentials)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if trace.Dropped > 0 {
		fmt.Fprintf(r.notes, "%s: cookies and credentials left out: %d. --har-keep-credentials sends them.\n", report.Plain(path), trace.Dropped)
	}
	if trace.Skipped > 0 {
		fmt.Fprintf(r.notes, "%s: entries passed over as they are not HTTP requests: %d.\n", report.Plain(path), trace.Skipped)
	}
	persona.Requests, persona.Offsets = trace.Requests, trace.Offsets
	return nil
}

func (r personaReader) read(path string) ([]plan.Persona, error) {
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

func (r personaReader) parse(text []byte, requests *mixReader) (personas []plan.Persona, err error) {
	cloned := 0
	for decoder := yaml.NewDecoder(bytes.NewReader(asYAML(text))); ; {
		var document yaml.Node
		if err = decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%w%s", err, manifest.SyntaxHint(text))
		}
		if err := requests.expand(&document, 0); err != nil {
			return nil, err
		}
		if isNull(document.Content[0]) {
			continue
		}
		top, err := knownFields(document.Content[0], "personas")
		if err != nil {
			return nil, err
		}
		for _, node := range top["personas"].Content {
			persona, err := r.persona(node, requests)
			if err == nil && slices.ContainsFunc(personas, func(p plan.Persona) bool { return p.Name == persona.Name }) {
				err = errors.New("its name is taken by an earlier one")
			}
			if err != nil {
				return nil, fmt.Errorf("the persona at line %d: %w", node.Line, err)
			}
			if personas = append(personas, persona); persona.Kind == plan.Cloned {
				cloned++
			}
			if cloned > plan.MaxCloned || len(personas)-cloned > plan.MaxSynthetic {
				return nil, fmt.Errorf("there may be up to %d synthetic personas and %d cloned ones", plan.MaxSynthetic, plan.MaxCloned)
			}
		}
	}
	if personas == nil {
		return nil, errors.New("it has no list of personas")
	}
	return personas, nil
}

func (r personaReader) persona(node *yaml.Node, requests *mixReader) (persona plan.Persona, err error) {
	fields, err := knownFields(node, "name", "kind", "requests", "har")
	if err != nil {
		return persona, err
	}
	persona = plan.Persona{Name: strings.TrimSpace(fields["name"].Value), Kind: plan.Kind(strings.ToLower(strings.TrimSpace(fields["kind"].Value)))}
	trace, listed := fields["har"].Value, fields["requests"]
	switch {
	case persona.Name == "":
		return persona, errors.New("it needs a name")
	case !slices.Contains(plan.Kinds(), persona.Kind):
		return persona, fmt.Errorf("its kind must be one of %s", plan.Kinds())
	case (trace == "") == (listed.Kind != yaml.SequenceNode):
		return persona, errors.New("it needs either a list of requests or a har file")
	case trace != "":
		err = r.addTrace(&persona, requests.beside(trace))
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
	if persona.Requests = slices.Clone(requests.requests[first:]); len(persona.Requests) == 0 {
		return persona, errors.New("it lists no request")
	}
	return persona, nil
}
