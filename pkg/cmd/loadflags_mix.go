package cmd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// mixEntry is one request of a --mix file.
type mixEntry struct {
	Weight  *float64          `yaml:"weight"`
	Method  string            `yaml:"method"`
	Path    string            `yaml:"path"`
	Headers map[string]string `yaml:"headers"`
	// Body is text, or a structure that is sent as JSON.
	Body     yaml.Node `yaml:"body"`
	BodyFile string    `yaml:"bodyFile"`
}

// readMix reads a list of requests. Several YAML documents make one list.
func readMix(path string, protocol load.Protocol) ([]load.Request, error) {
	text, err := readTextFlag("--mix", path)
	if err != nil {
		return nil, err
	}
	entries, err := decodeMix(text)
	if err != nil {
		return nil, fmt.Errorf("--mix %s: %w", path, err)
	}
	var requests []load.Request
	bodies := 0
	for i, entry := range entries {
		if entry.Weight != nil && *entry.Weight == 0 {
			continue
		}
		request, err := entry.request(filepath.Dir(path), protocol)
		if bodies += len(request.Body); bodies > load.MaxBodyBytes {
			err = fmt.Errorf("the bodies so far are above the limit of %d MiB", load.MaxBodyBytes>>20)
		}
		if err != nil {
			return nil, fmt.Errorf("--mix %s: request %d: %w", path, i+1, err)
		}
		requests = append(requests, request)
	}
	if len(requests) == 0 {
		return nil, fmt.Errorf("--mix %s: it lists no request with a weight above 0", path)
	}
	return requests, nil
}

func decodeMix(text []byte) ([]mixEntry, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var entries []mixEntry
	for {
		var document []mixEntry
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			return nil, fmt.Errorf("expected a list of requests, each with weight, method, path, headers, body or bodyFile: %w", err)
		}
		if entries = append(entries, document...); len(entries) > load.MaxRequests {
			return nil, fmt.Errorf("it lists more than the limit of %d requests", load.MaxRequests)
		}
	}
}

func (e mixEntry) request(folder string, protocol load.Protocol) (request load.Request, err error) {
	request = load.Request{Method: e.Method, Path: e.Path}
	if e.Weight != nil {
		request.Weight = *e.Weight
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		request.Headers = append(request.Headers, load.Header{Name: name, Value: strings.TrimSpace(e.Headers[name])})
	}
	for e.Body.Kind == yaml.AliasNode {
		e.Body = *e.Body.Alias
	}
	switch {
	case e.BodyFile != "" && !e.Body.IsZero():
		err = errors.New("it has both body and bodyFile")
	case filepath.IsAbs(e.BodyFile):
		request.Body, err = readBody("bodyFile", e.BodyFile, protocol)
	case e.BodyFile != "":
		request.Body, err = readBody("bodyFile", filepath.Join(folder, e.BodyFile), protocol)
	case e.Body.Kind == yaml.MappingNode || e.Body.Kind == yaml.SequenceNode:
		request.Body, err = structureAsJSON(&e.Body)
		if _, given := request.Header("Content-Type"); !given && protocol != load.GRPC {
			request.Headers = append(request.Headers, load.Header{Name: "Content-Type", Value: "application/json"})
		}
	case e.Body.ShortTag() != "!!null":
		request.Body = []byte(e.Body.Value)
	}
	if err != nil {
		return request, err
	}
	return request, request.Validate(protocol)
}

func structureAsJSON(node *yaml.Node) ([]byte, error) {
	keepText(node)
	var structure any
	if err := node.Decode(&structure); err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}
	text, err := json.Marshal(structure)
	if err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}
	return text, nil
}

// keepText stops YAML from rewriting what JSON has only strings for: dates, and keys that look like numbers.
func keepText(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.ShortTag() != "!!merge"
		if child.Kind == yaml.ScalarNode && (isKey || child.ShortTag() == "!!timestamp") {
			child.Tag = "!!str"
		}
		keepText(child)
	}
}
