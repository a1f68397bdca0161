package scalevalidation

import (
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// The part of apiextensions.k8s.io/v1 that we print. Its own types would bring the API server's module along.
type (
	definition struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            definitionSpec    `json:"spec"`
	}
	definitionSpec struct {
		Group    string              `json:"group"`
		Names    map[string]string   `json:"names"`
		Scope    string              `json:"scope"`
		Versions []definitionVersion `json:"versions"`
	}
	definitionVersion struct {
		Name         string              `json:"name"`
		Served       bool                `json:"served"`
		Storage      bool                `json:"storage"`
		Columns      []column            `json:"additionalPrinterColumns"`
		Schema       map[string]*schema  `json:"schema"`
		Subresources map[string]struct{} `json:"subresources"`
	}
	column struct {
		Name     string `json:"name"`
		Type     string `json:"type"`
		JSONPath string `json:"jsonPath"`
	}
)

// CRD returns the CustomResourceDefinition as YAML. Both versions have the same fields, so they need no conversion.
func CRD() ([]byte, error) {
	root := schemaOf(reflect.TypeFor[ScaleValidation]())
	root.Description = "Asks whether a workload scales in time. Run it with: kubectl scale-sentry validate scalevalidation/NAME"
	spec := definitionSpec{
		Group: Group, Scope: "Namespaced",
		Names: map[string]string{"kind": Kind, "listKind": Kind + "List", "plural": Resource, "singular": strings.ToLower(Kind)},
	}
	for _, version := range []string{Version, Alpha} {
		spec.Versions = append(spec.Versions, definitionVersion{
			Name: version, Served: true, Storage: version == Version,
			Schema: map[string]*schema{"openAPIV3Schema": root}, Subresources: map[string]struct{}{"status": {}},
			Columns: []column{
				{"Phase", "string", ".status.phase"},
				{"Verdict", "string", ".status.verdict"},
				{"SLA", "string", ".status.slaStatus"},
				{"Traffic", "string", ".status.trafficIntegrity"},
				{"Schedule", "string", ".spec.schedule"},
				// A date is printed as an age, and one in the future as <invalid>.
				{"Next Run", "string", ".status.nextRunTime"},
				{"Age", "date", ".metadata.creationTimestamp"},
			},
		})
	}
	return yaml.Marshal(definition{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		Metadata: metav1.ObjectMeta{Name: Resource + "." + Group}, Spec: spec,
	})
}
