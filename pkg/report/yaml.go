package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"

	"go.yaml.in/yaml/v2"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// itemsPerPiece is how much of a list is encoded at once.
const itemsPerPiece = 32

// yamlWriter encodes a document piece by piece. The library keeps every event of a document until its
// end, which takes a hundred times the text's size.
type yamlWriter struct {
	out *bufio.Writer
	// open is the path of the last piece, whose keys have been written.
	open []string
}

func writeYAML[Document any](w io.Writer, document Document) error {
	text, err := json.Marshal(document)
	if err != nil {
		return err
	}
	var tree any
	if err := kubejson.Unmarshal(text, &tree); err != nil { // It keeps whole numbers whole.
		return err
	}
	writer := &yamlWriter{out: bufio.NewWriter(w)}
	return errors.Join(writer.walk(nil, tree), writer.out.Flush())
}

func (y *yamlWriter) walk(path []string, value any) error {
	if fields, _ := value.(map[string]any); len(fields) > 0 {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if err := y.walk(append(slices.Clip(path), key), fields[key]); err != nil {
				return err
			}
		}
		return nil
	}
	items, _ := value.([]any)
	for ; len(items) > itemsPerPiece; value = items {
		if err := y.piece(path, items[:itemsPerPiece]); err != nil {
			return err
		}
		items = items[itemsPerPiece:]
	}
	return y.piece(path, value)
}

// piece encodes the value under its whole path, so that the library indents it, and drops the keys that are open.
func (y *yamlWriter) piece(path []string, value any) error {
	for _, key := range slices.Backward(path) {
		value = map[string]any{key: value}
	}
	text, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	for i := 0; i < min(len(path), len(y.open)) && path[i] == y.open[i]; i++ {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	y.open = path
	_, err = y.out.Write(text)
	return err
}
