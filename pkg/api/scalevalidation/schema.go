package scalevalidation

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// schema is the part of OpenAPI that our types need. The CRD prints it, and Decode holds files to it.
type schema struct {
	Description string             `json:"description,omitempty"`
	Type        string             `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	IntOrString bool               `json:"x-kubernetes-int-or-string,omitempty"`
	Open        bool               `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
	Rules       []rule             `json:"x-kubernetes-validations,omitempty"`

	// goType is what a value has to decode into.
	goType reflect.Type
}

type rule struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

func schemaOf(t reflect.Type) *schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s := &schema{goType: t}
	switch kind := t.Kind(); {
	// The format "duration" would let in days and weeks, which Go's durations lack.
	case t == reflect.TypeFor[metav1.Duration](), kind == reflect.String:
		s.Type = "string"
	case t == reflect.TypeFor[metav1.Time]():
		s.Type, s.Format = "string", "date-time"
	case t == reflect.TypeFor[[]byte]():
		s.Type, s.Format = "string", "byte"
	case t == reflect.TypeFor[intstr.IntOrString]():
		s.IntOrString = true
	case t == reflect.TypeFor[json.RawMessage]():
		s.Type, s.Open = "object", true
	case t == reflect.TypeFor[metav1.ObjectMeta](), kind == reflect.Map:
		s.Type = "object"
	case kind == reflect.Bool:
		s.Type = "boolean"
	case kind == reflect.Float64:
		s.Type = "number"
	case kind == reflect.Slice:
		s.Type, s.Items = "array", schemaOf(t.Elem())
	case kind == reflect.Struct:
		s.addFields(t)
	default:
		s.Type, s.Format = "integer", "int"+strconv.Itoa(t.Bits())
	}
	if t == reflect.TypeFor[TLS]() {
		s.Rules = []rule{{"!(has(self.insecureSkipVerify) && self.insecureSkipVerify && has(self.caBundle))", tlsConflict}}
	}
	return s
}

func (s *schema) addFields(t reflect.Type) {
	if s.Properties == nil {
		s.Type, s.Properties = "object", map[string]*schema{}
	}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			s.addFields(field.Type)
		}
		if name == "" || name == "-" {
			continue
		}
		property := schemaOf(field.Type)
		property.Description = field.Tag.Get("doc")
		if values := field.Tag.Get("enum"); values != "" {
			property.Enum = strings.Split(values, ",")
		}
		if least, err := strconv.ParseFloat(field.Tag.Get("min"), 64); err == nil {
			property.Minimum = &least
		}
		if s.Properties[name] = property; !strings.Contains(options, "omit") {
			s.Required = append(s.Required, name)
		}
	}
}
