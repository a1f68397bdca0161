package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// maxListDepth bounds lists in lists, each of which scans its items again.
const maxListDepth = 8

// span is a JSON value and its offset in the file.
type span struct {
	offset int
	text   json.RawMessage
}

// nextSpan reads one value from a decoder whose input begins at base.
func nextSpan(decoder *json.Decoder, base int) (span, error) {
	var value span
	err := decoder.Decode(&value.text)
	value.offset = base + int(decoder.InputOffset()) - len(value.text)
	return value, err
}

// splitJSON returns the values of a stream that is all JSON. A YAML parser would refuse
// some such streams: several values in a row, as jq prints them, and surrogate pairs.
func splitJSON(text []byte) (values []span, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		value, err := nextSpan(decoder, 0)
		if err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

// members calls visit for each element of an array, or each key and value of an object.
func (s span) members(visit func(key string, value span) error) error {
	decoder := json.NewDecoder(bytes.NewReader(s.text))
	opening, err := decoder.Token()
	for err == nil && decoder.More() {
		var key string
		if opening == json.Delim('{') {
			token, _ := decoder.Token() // The text is known to be valid.
			key, _ = token.(string)
		}
		var value span
		if value, err = nextSpan(decoder, s.offset); err == nil {
			err = visit(key, value)
		}
	}
	return err
}

// jsonWalker visits values in the order of the file, and so counts its lines once.
type jsonWalker struct {
	*collector
	text         []byte
	offset, line int
}

func (c *collector) addJSON(text []byte, values []span) error {
	walker := &jsonWalker{collector: c, text: text, line: 1}
	for _, value := range values {
		if err := walker.walk(value, envelope{}, 0); err != nil {
			return err
		}
	}
	return nil
}

func (w *jsonWalker) walk(value span, e envelope, depth int) error {
	w.line += bytes.Count(w.text[w.offset:value.offset], []byte("\n"))
	w.offset = value.offset
	switch {
	case value.text[0] == '[' && depth > maxListDepth:
		return fmt.Errorf("%s:%d: %w", w.file, w.line, errListDepth)
	case value.text[0] == '[':
		return value.members(func(_ string, item span) error { return w.walk(item, e, depth+1) })
	case value.text[0] != '{':
		return nil
	}
	var items span
	err := value.members(func(key string, member span) error {
		var text string
		if member.text[0] == '"' {
			_ = json.Unmarshal(member.text, &text) // The text is known to be valid.
		}
		if e.note(key, text); key == "items" {
			items = member
		}
		return nil
	})
	switch {
	case err != nil:
		return fmt.Errorf("%s:%d: %w", w.file, w.line, err)
	case e.isList() && items.text[0] == '[':
		return w.walk(items, e.item(), depth)
	default:
		return w.add(e, w.line, func() ([]byte, error) {
			text, err := normalize(value.text)
			if err != nil {
				err = fmt.Errorf("%s:%d: %w", w.file, w.line, err)
			}
			return text, err
		})
	}
}

// normalize does what kubectl does on the way to the server: 5.0 becomes 5, and the last of two equal keys wins.
func normalize(text []byte) ([]byte, error) {
	var object map[string]any
	if err := kubejson.Unmarshal(text, &object); err != nil {
		return nil, err
	}
	return json.Marshal(object)
}
