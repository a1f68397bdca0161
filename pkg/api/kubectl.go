package api

import (
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Group is the API group of the object, empty for the core group.
func (r ObjectRef) Group() string {
	group, _, versioned := strings.Cut(r.APIVersion, "/")
	if !versioned {
		return ""
	}
	return group
}

// TypeName is the object as kubectl's TYPE/NAME. Only a custom kind needs its group spelt out.
func (r ObjectRef) TypeName() string {
	kind := strings.ToLower(r.Kind)
	if group := r.Group(); strings.Contains(group, ".") {
		kind += "." + group
	}
	return kind + "/" + r.Name
}

// Kubectl is a command to paste: `kubectl VERB TYPE/NAME -n NAMESPACE ARGS`, quoted for a shell.
func (r ObjectRef) Kubectl(verb string, args ...string) string {
	words := []string{r.TypeName()}
	if r.Namespace != "" {
		words = append(words, "-n", r.Namespace)
	}
	return "kubectl " + verb + " " + shellescape.QuoteCommand(append(words, args...))
}
