// Package manifest reads Kubernetes-style files as people and their tools save them.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// Document is one object of a file, or one item of a list.
type Document struct {
	// File is the path as the user gave it, or Stdin.
	File string
	// Line is where the object begins, from 1.
	Line       int
	APIVersion string
	Kind       string
	// JSON is the whole object, with anchors and merge keys resolved.
	JSON []byte
}

// Errorf returns an error that says where the document is.
func (d Document) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", d.File, d.Line, fmt.Errorf(format, args...))
}

// Decode fills into from the document. It ignores the fields that into lacks.
func (d Document) Decode(into any) error { return d.explain(json.Unmarshal(d.JSON, into)) }

// DecodeStrict refuses a field that into lacks.
func (d Document) DecodeStrict(into any) error { return d.explain(decodeStrict(d.JSON, into)) }

// DecodeStrict is the same for JSON that is no Kubernetes object.
func DecodeStrict(text []byte, into any) error {
	err := decodeStrict(text, into)
	if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
		return errors.New(strings.TrimPrefix(fmt.Sprintf("%s: found %s, expected %s", mismatch.Field, mismatch.Value, describe(mismatch.Type)), ": "))
	}
	return err
}

func decodeStrict(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (d Document) explain(err error) error {
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &mismatch):
		return d.Errorf("%s: found %s, expected %s", strings.TrimSpace(d.Kind+" "+mismatch.Field), mismatch.Value, describe(mismatch.Type))
	default:
		return d.Errorf("%s: %w", d.Kind, err)
	}
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text (put it in quotes)"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "a whole number (" + t.Kind().String() + ")"
	}
}

// envelope is what tells an object from a list, and both from other data.
type envelope struct {
	apiVersion, kind      string
	hasMetadata, hasItems bool
}

// note takes in one top-level key. Its value matters only where it is text.
func (e *envelope) note(key, value string) {
	switch {
	case strings.EqualFold(key, "apiVersion"):
		e.apiVersion = value
	case strings.EqualFold(key, "kind"):
		e.kind = value
	case strings.EqualFold(key, "metadata"):
		e.hasMetadata = true
	case key == "items":
		e.hasItems = true
	}
}

func (e *envelope) isList() bool { return e.hasItems && strings.HasSuffix(e.kind, "List") }

// item is what the items of this list are unless they say so: the API leaves that out of a PodList.
func (e *envelope) item() envelope {
	if e.kind == "List" {
		return envelope{}
	}
	return envelope{apiVersion: e.apiVersion, kind: strings.TrimSuffix(e.kind, "List")}
}

// collector gathers the objects of one file.
type collector struct {
	file      string
	documents []Document
}

// add passes over data that is no object, such as a chart's values.
func (c *collector) add(e envelope, line int, content func() ([]byte, error)) (err error) {
	document := Document{File: c.file, Line: line, APIVersion: e.apiVersion, Kind: e.kind}
	switch {
	case e.kind != "" && e.apiVersion != "":
		document.JSON, err = content()
		c.documents = append(c.documents, document)
		return err
	case e.hasMetadata && e.kind != "":
		return document.Errorf("%s has no apiVersion", e.kind)
	case e.hasMetadata:
		return document.Errorf("the object has no kind")
	default:
		return nil
	}
}
