package audit

import (
	"encoding/json"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// A fix is a command for a live object, and YAML for one in a file, where a command would not last.

// patch merges the JSON into the object. A null removes a field, and a list replaces the list.
func (a *auditor) patch(object *model.Object, patch string) string {
	if a.snapshot.Live {
		return object.Kubectl("patch", "--type=merge", "-p", patch)
	}
	return a.fragment(object, patch)
}

// patchPod merges the JSON into the pod template's spec, matching containers by name.
func (a *auditor) patchPod(w *workload, spec string) string {
	patch := `{"spec":{"template":{"spec":` + spec + `}}}`
	// Only built-in kinds take a strategic merge.
	if a.snapshot.Live && !strings.Contains(w.Group(), ".") {
		return w.Kubectl("patch", "-p", patch)
	}
	return a.fragment(&w.Object, patch)
}

func (a *auditor) fragment(object *model.Object, patch string) string {
	if a.fragments[patch] == "" {
		a.fragments[patch] = toYAML(patch)
	}
	return fmt.Sprintf("# merge into %s %s\n%s", object.Kind, object.Name, a.fragments[patch])
}

func (a *auditor) remove(object *model.Object) string {
	if a.snapshot.Live {
		return object.Kubectl("delete")
	}
	return fmt.Sprintf("# remove %s %s", object.Kind, object.Name)
}

// edit is for a change that only the owner can choose.
func (a *auditor) edit(object *model.Object, advice string) string {
	if a.snapshot.Live {
		return "# " + advice + "\n" + object.Kubectl("edit")
	}
	return fmt.Sprintf("# in %s %s, %s", object.Kind, object.Name, advice)
}

func command(words ...string) string { return shellescape.QuoteCommand(words) }

func toJSON[T any](value T) string {
	text, _ := json.Marshal(value) // Text and API types always encode.
	return string(text)
}

func toYAML(jsonText string) string {
	text, err := yaml.JSONToYAML([]byte(jsonText))
	if err != nil {
		return jsonText // JSON is YAML too.
	}
	return strings.TrimRight(string(text), "\n")
}
