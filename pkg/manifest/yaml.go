package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errListDepth = errors.New("too many lists inside lists")

func (c *collector) addYAML(text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	converter := &converter{file: c.file, allowance: freeExpansion + maxExpansion*len(text)}
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %s%s", c.file, strings.TrimPrefix(err.Error(), "yaml: "), SyntaxHint(text))
		}
		for _, root := range document.Content {
			if err := c.walkYAML(converter, root, envelope{}, 0); err != nil {
				return err
			}
		}
	}
}

// SyntaxHint names the usual causes that the parser's own message hides.
func SyntaxHint(text []byte) string {
	lines := append([]byte("\n"), text...)
	for _, usual := range []struct{ sign, hint string }{
		{"\x00", "save the file as UTF-8"},
		{"\n```", "remove the Markdown fence"},
		{"\n//", "comments begin with # in YAML, and JSON has none"},
		{"\u00a0", "the file has a no-break space, as text copied from a page may"},
		{"\n\t", "YAML is indented with spaces, not tabs"},
		{"{{", templateHint},
	} {
		if bytes.Contains(lines, []byte(usual.sign)) {
			return " (" + usual.hint + ")"
		}
	}
	return ""
}

func (c *collector) walkYAML(converter *converter, node *yaml.Node, e envelope, depth int) error {
	line := node.Line
	node = resolve(node)
	if err := converter.spend(node, 1, 0); err != nil {
		return err
	}
	if node.Kind == yaml.SequenceNode {
		if depth > maxListDepth {
			return converter.errorAt(node, errListDepth)
		}
		for _, item := range node.Content {
			if err := c.walkYAML(converter, item, e, depth+1); err != nil {
				return err
			}
		}
	}
	if node.Kind != yaml.MappingNode {
		return nil
	}
	if err := oneObject(converter, node); err != nil {
		return err
	}
	fields, err := converter.fields(node, 0)
	if err != nil {
		return err
	}
	var items *yaml.Node
	for _, field := range fields {
		if e.note(field.key, field.value.Value); field.key == "items" {
			items = field.value
		}
	}
	if e.isList() && items.Kind == yaml.SequenceNode {
		return c.walkYAML(converter, items, e.item(), depth)
	}
	return c.add(e, line, func() ([]byte, error) { return converter.appendJSON(nil, node, 0) })
}

// oneObject refuses two objects that ran together, of which the first would be lost.
func oneObject(converter *converter, mapping *yaml.Node) error {
	seen := false
	for i := 0; i < len(mapping.Content); i += 2 {
		if key := mapping.Content[i]; key.Value == "kind" {
			if seen {
				return converter.errorAt(key, errors.New("a second kind in one document; put a line of --- between objects"))
			}
			seen = true
		}
	}
	return nil
}
