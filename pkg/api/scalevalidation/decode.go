package scalevalidation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxBytes bounds one validation: the largest bodies that a load may have, in base64, and room to spare.
const MaxBytes = 32 << 20

// Claims reports whether an object means to be a ScaleValidation, even if it spells that wrongly.
func Claims(apiVersion, kind string) bool {
	return strings.HasPrefix(strings.ToLower(apiVersion), Group) || nearest(kind, []string{Kind}) != "" && len(kind) >= len(Kind)-2
}

// Decode reads a validation from JSON, leaving out its status. It refuses what the schema does; Check finds
// the rest. The fields that are sound are filled in whatever is wrong with the others.
func Decode(text []byte) (*ScaleValidation, Problems) {
	object := &ScaleValidation{}
	if len(text) > MaxBytes {
		return object, Problems{{Kind, fmt.Sprintf("it is larger than the limit of %d MiB", MaxBytes>>20)}}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var fields map[string]any
	if err := decoder.Decode(&fields); err != nil {
		return object, Problems{{Kind, err.Error()}}
	}
	delete(fields, "status")

	r := &reader{root: schemaOf(reflect.TypeFor[ScaleValidation]())}
	r.root.Properties["apiVersion"].Enum = []string{Group + "/" + Version, Group + "/" + Alpha}
	r.root.Properties["kind"].Enum = []string{Kind}
	// A CRD leaves metadata to the server. Here a misspelt namespace would send the load elsewhere.
	r.root.Properties["metadata"].addFields(reflect.TypeFor[metav1.ObjectMeta]())
	if metadata, ok := fields["metadata"].(map[string]any); ok {
		delete(metadata, "managedFields")
	}
	sound, err := json.Marshal(r.read("", fields, r.root))
	if err == nil {
		err = json.Unmarshal(sound, object)
	}
	r.problems.addError(Kind, err)
	return object, r.problems
}

// reader holds decoded JSON against the schema. Each of its methods returns the part that is sound.
type reader struct {
	root     *schema
	problems Problems
}

func (r *reader) read(path string, value any, s *schema) any {
	fields, isMapping := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case s.Properties != nil && isMapping:
		return r.readFields(path, fields, s)
	case s.Items != nil && isList:
		for i := 0; i < len(items) && !r.problems.full(); i++ {
			items[i] = r.read(fmt.Sprintf("%s[%d]", path, i), items[i], s.Items)
		}
		return items
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	if value == nil || json.Unmarshal(text, reflect.New(s.goType).Interface()) != nil {
		r.problems.add(path, "%s", mismatch(value, s))
		return nil
	}
	if word, ok := value.(string); ok && s.Enum != nil {
		return r.readWord(path, word, s.Enum)
	}
	if number, ok := value.(json.Number); ok && s.Minimum != nil {
		if amount, _ := number.Float64(); amount < *s.Minimum {
			r.problems.add(path, "must be at least %g, not %s", *s.Minimum, number)
		}
	}
	return value
}

func (r *reader) readFields(path string, fields map[string]any, s *schema) map[string]any {
	sound, meant := map[string]any{}, map[string]bool{}
	prefix := strings.TrimPrefix(path+".", ".")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch property, known := s.Properties[name]; {
		case r.problems.full():
		case !known:
			advice, sibling := r.advise(name, s)
			meant[sibling] = true
			r.problems.add(fmt.Sprintf("%s%.*s", prefix, mostQuoted, name), "unknown field; %s", advice)
		case fields[name] != nil:
			if value := r.read(prefix+name, fields[name], property); value != nil {
				sound[name] = value
			}
		}
	}
	for _, name := range s.Required {
		if (fields[name] == nil || fields[name] == "" && s.Properties[name].goType.Kind() == reflect.String) && !meant[name] {
			r.problems.add(prefix+name, "is required")
		}
	}
	return sound
}

func (r *reader) readWord(path, word string, allowed []string) any {
	for _, each := range allowed {
		if strings.EqualFold(each, word) {
			return each
		}
	}
	r.problems.add(path, "unknown value %.*q; %s", mostQuoted, word, oneOf(word, allowed))
	return nil
}

// advise tells a field that is misspelt from one that is indented wrongly.
func (r *reader) advise(name string, parent *schema) (advice, sibling string) {
	names := slices.Sorted(maps.Keys(parent.Properties))
	if places := r.root.Properties["spec"].places("spec", name); len(places) > 0 {
		return "did you mean " + strings.Join(places, " or ") + "?", name
	}
	return oneOf(name, names), nearest(name, names)
}

// places returns the paths at which a field of this name belongs, outside lists.
func (s *schema) places(path, name string) (found []string) {
	for _, each := range slices.Sorted(maps.Keys(s.Properties)) {
		if each == name {
			found = append(found, path+"."+each)
		}
		found = append(found, s.Properties[each].places(path+"."+each, name)...)
	}
	return found
}

// mismatch quotes no text where text is wanted, since that may be a secret.
func mismatch(value any, s *schema) string {
	word, isWord := value.(string)
	number, isNumber := value.(json.Number)
	_, notNumeric := strconv.ParseFloat(word, 64)
	switch isDuration := s.goType == reflect.TypeFor[metav1.Duration](); {
	case isDuration && (isNumber || notNumeric == nil):
		return fmt.Sprintf("a duration needs a unit; did you mean %.*ss?", mostQuoted, word+number.String())
	case isDuration && isWord:
		return fmt.Sprintf("%.*q is not a duration; write it as 500ms, 90s, 2m or 1h30m", mostQuoted, word)
	case isDuration:
		return "must be a duration, such as 90s"
	case s.Enum != nil:
		return "must be one of " + strings.Join(s.Enum, ", ")
	case s.IntOrString:
		return "must be a port's number or name"
	case s.Format == "byte":
		return "must be base64"
	case (s.Type == "number" || s.Type == "integer") && notNumeric == nil, s.Type == "boolean" && (word == "true" || word == "false"):
		return fmt.Sprintf("%.*q is text; take the quotes away", mostQuoted, word)
	case s.goType.Kind() == reflect.Map:
		return "must be a mapping of text to text; put numbers and true or false in quotes"
	}
	return "must be " + map[string]string{
		"object": "a mapping", "array": "a list", "string": "text; put it in quotes", "boolean": "true or false",
		"number": "a number", "integer": "a whole number that fits in " + s.goType.Kind().String(),
	}[s.Type]
}
