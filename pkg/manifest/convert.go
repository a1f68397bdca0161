package manifest

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
)

const templateHint = "if this is a template, render it first, as with helm template"

// converter turns YAML into the JSON that kubectl would send. kubectl's own converter
// takes text and keeps no lines, which would mean parsing every file twice.
type converter struct {
	file string
	// allowance is how much more, in bytes, the file may expand to.
	allowance int
}

type field struct {
	key   string
	value *yaml.Node
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (c *converter) errorAt(node *yaml.Node, err error) error {
	return fmt.Errorf("%s:%d: %w", c.file, node.Line, err)
}

func (c *converter) spend(node *yaml.Node, bytes, depth int) error {
	// Each node also costs its punctuation and the time to visit it.
	const perNode = 8
	c.allowance -= bytes + perNode
	switch {
	case depth > maxDepth:
		return c.errorAt(node, fmt.Errorf("nested more than %d levels deep, or an anchor contains itself", maxDepth))
	case c.allowance < 0:
		return c.errorAt(node, fmt.Errorf("aliases expand the file to more than %d times its size", maxExpansion))
	default:
		return nil
	}
}

// fields lists a mapping with its merge keys resolved. As in kubectl, the last of two equal keys wins,
// whether it was written or merged.
func (c *converter) fields(mapping *yaml.Node, depth int) ([]field, error) {
	fields := make([]field, 0, len(mapping.Content)/2)
	position := map[string]int{}
	set := func(f field) {
		if i, ok := position[f.key]; ok {
			fields[i] = f
			return
		}
		position[f.key] = len(fields)
		fields = append(fields, f)
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := resolve(mapping.Content[i]), resolve(mapping.Content[i+1])
		if err := c.spend(key, len(key.Value), depth); err != nil {
			return nil, err
		}
		if key.Kind != yaml.ScalarNode {
			return nil, c.errorAt(key, errors.New("a key must be text; "+templateHint))
		}
		if key.Tag != "!!merge" {
			set(field{key.Value, value})
			continue
		}
		merged, err := c.merged(value, depth+1)
		if err != nil {
			return nil, err
		}
		for _, f := range merged {
			set(f)
		}
	}
	return fields, nil
}

// merged lists what a merge key brings in. Of several mappings the first wins, so it comes last.
func (c *converter) merged(value *yaml.Node, depth int) (fields []field, err error) {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for i := len(sources) - 1; i >= 0; i-- {
		source := resolve(sources[i])
		if source.Kind != yaml.MappingNode {
			return nil, c.errorAt(source, errors.New("<< takes a mapping or a list of mappings"))
		}
		if err := c.spend(source, 0, depth); err != nil {
			return nil, err
		}
		more, err := c.fields(source, depth)
		if err != nil {
			return nil, err
		}
		fields = append(fields, more...)
	}
	return fields, nil
}

func (c *converter) appendJSON(out []byte, node *yaml.Node, depth int) (_ []byte, err error) {
	node = resolve(node)
	if err := c.spend(node, len(node.Value), depth); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.MappingNode:
		fields, err := c.fields(node, depth)
		if err != nil {
			return nil, err
		}
		out = append(out, '{')
		for i, field := range fields {
			out = append(appendString(separate(out, i), field.key), ':')
			if out, err = c.appendJSON(out, field.value, depth+1); err != nil {
				return nil, err
			}
		}
		return append(out, '}'), nil
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range node.Content {
			if out, err = c.appendJSON(separate(out, i), item, depth+1); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	default:
		return c.appendScalar(out, node)
	}
}

func (c *converter) appendScalar(out []byte, node *yaml.Node) ([]byte, error) {
	switch node.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
		var value any
		if err := node.Decode(&value); err != nil {
			return nil, c.errorAt(node, err)
		}
		text, err := json.Marshal(value)
		if err != nil {
			return nil, c.errorAt(node, fmt.Errorf("%s is no number that Kubernetes takes", node.Value))
		}
		return append(out, text...), nil
	}
	if node.Style == 0 {
		// kubectl reads YAML 1.1, where these are booleans unless quoted.
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return append(out, "true"...), nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return append(out, "false"...), nil
		}
	}
	return appendString(out, node.Value), nil
}

func separate(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return append(out, quoted...)
}
