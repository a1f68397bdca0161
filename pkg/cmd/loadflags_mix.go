package cmd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

// mixReader reads a --mix file. Its errors quote no value, as one may be a secret.
type mixReader struct {
	folder   string
	protocol load.Protocol
	requests []load.Request
	// budget is how many more bytes the file may come to, with its aliases and body files expanded.
	budget int
}

func newMixReader(path string, protocol load.Protocol) *mixReader {
	return &mixReader{folder: filepath.Dir(path), protocol: protocol, budget: 2 * load.MaxBodyBytes}
}

// beside finds a file that the one being read names.
func (r *mixReader) beside(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(r.folder, file)
}

// readMix reads a list of requests. Several YAML documents make one list.
func readMix(path string, protocol load.Protocol) ([]load.Request, error) {
	text, err := readTextFlag("--mix", path)
	if err != nil {
		return nil, err
	}
	reader := newMixReader(path, protocol)
	if err := reader.read(text); err != nil {
		return nil, fmt.Errorf("--mix %s: %w", path, err)
	}
	return reader.requests, nil
}

func (r *mixReader) read(text []byte) error {
	documents, err := r.documents(text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		entries := []*yaml.Node{document}
		if document.Kind == yaml.SequenceNode {
			entries = document.Content
		}
		for _, entry := range entries {
			if err := r.add(entry); err != nil {
				return fmt.Errorf("the request at line %d: %w", entry.Line, err)
			}
		}
	}
	if len(r.requests) == 0 {
		return errors.New("it lists no request with a weight above 0")
	}
	return nil
}

// documents returns those that are not empty, with their aliases expanded.
func (r *mixReader) documents(text []byte) (found []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(asYAML(text))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w%s", err, manifest.SyntaxHint(text))
		}
		if err := r.expand(&document, 0); err != nil {
			return nil, err
		}
		if !isNull(document.Content[0]) {
			found = append(found, document.Content[0])
		}
	}
}

// asYAML rewrites the strings of a JSON file, since the YAML parser refuses \/ and surrogate pairs.
func asYAML(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(text, func(quoted []byte) []byte {
		var value string
		_ = json.Unmarshal(quoted, &value) // The whole is valid.
		return strconv.AppendQuote(nil, value)
	})
}

// expand replaces aliases, and stops YAML from rewriting what JSON has only text for: dates, and keys.
func (r *mixReader) expand(node *yaml.Node, depth int) error {
	const maxDepth, perNode = 100, 8
	if r.budget -= len(node.Value) + perNode; r.budget < 0 || depth > maxDepth {
		return fmt.Errorf("line %d: with its aliases, the file is too large or nests more than %d levels", node.Line, maxDepth)
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			child = child.Alias
			node.Content[i] = child
		}
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.ShortTag() != "!!merge"
		if child.Kind == yaml.ScalarNode && (isKey || child.ShortTag() == "!!timestamp") {
			child.Tag = "!!str"
		}
		if err := r.expand(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (r *mixReader) add(entry *yaml.Node) error {
	if isNull(entry) {
		return nil
	}
	fields, err := mixEntryFields(entry)
	if err != nil {
		return err
	}
	request := load.Request{Method: strings.TrimSpace(fields["method"].Value), Path: fields["path"].Value}
	if weight, given := fields["weight"]; given {
		if request.Weight, err = strconv.ParseFloat(weight.Value, 64); err != nil {
			return errors.New("the weight must be a number")
		} else if request.Weight == 0 {
			return nil
		}
	}
	if headers, given := fields["headers"]; given {
		if request.Headers, err = mixHeaders(&headers); err != nil {
			return err
		}
	}
	if err := r.addBody(&request, fields["body"], fields["bodyFile"].Value); err != nil {
		return err
	}
	r.requests = append(r.requests, request)
	if r.budget -= len(request.Body); r.budget < 0 || len(r.requests) > load.MaxRequests {
		return fmt.Errorf("a mix is limited to %d requests and %d MiB of bodies", load.MaxRequests, load.MaxBodyBytes>>20)
	}
	return request.Validate(r.protocol)
}

// mixEntryFields returns the fields that have a value.
func mixEntryFields(entry *yaml.Node) (map[string]yaml.Node, error) {
	fields, err := knownFields(entry, "weight", "method", "path", "headers", "body", "bodyFile")
	for name, value := range fields {
		if name != "headers" && name != "body" && value.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("%s must be one value", name)
		}
	}
	return fields, err
}

func mixHeaders(node *yaml.Node) ([]load.Header, error) {
	var values map[string]string
	if node.Decode(&values) != nil {
		return nil, errors.New("headers must be a mapping of each name, once, to its value")
	}
	var headers []load.Header
	for _, name := range slices.Sorted(maps.Keys(values)) {
		headers = append(headers, load.Header{Name: name, Value: strings.TrimSpace(values[name])})
	}
	return headers, nil
}

func (r *mixReader) addBody(request *load.Request, body yaml.Node, file string) (err error) {
	switch {
	case file != "" && !body.IsZero():
		return errors.New("it has both body and bodyFile")
	case file != "":
		request.Body, err = readBody("bodyFile", r.beside(file), r.protocol)
	case body.Kind == yaml.MappingNode || body.Kind == yaml.SequenceNode:
		var structure any
		if err = body.Decode(&structure); err == nil {
			request.Body, err = json.Marshal(structure)
		}
		if _, given := request.Header("Content-Type"); !given && r.protocol != load.GRPC {
			request.Headers = append(request.Headers, load.Header{Name: "Content-Type", Value: "application/json"})
		}
	case body.Value != "":
		request.Body = []byte(body.Value)
	}
	return err
}
