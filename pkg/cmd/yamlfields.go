package cmd

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// knownFields returns the fields of a mapping by their names as spelt here, in whatever letter case they were written.
func knownFields(node *yaml.Node, names ...string) (map[string]yaml.Node, error) {
	if node.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("expected a mapping of %s", strings.Join(names, ", "))
	}
	var written map[string]yaml.Node
	if err := node.Decode(&written); err != nil {
		return nil, err
	}
	fields := map[string]yaml.Node{}
	for name, value := range written {
		i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		if i < 0 {
			return nil, fmt.Errorf("unknown field %q; expected %s", name, strings.Join(names, ", "))
		}
		if _, twice := fields[names[i]]; twice {
			return nil, fmt.Errorf("%s is given twice", names[i])
		}
		if !isNull(&value) {
			fields[names[i]] = value
		}
	}
	return fields, nil
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
