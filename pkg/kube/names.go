package kube

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Prefix begins the keys of our labels and annotations.
const Prefix = "validation.scale-sentry.ek.co/"

// Everything that we make carries this label.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedBy      = "scale-sentry"
)

// NameFor is the name of the one object that serves a purpose for a workload: the same from every
// machine, and short enough for a label value, which a Job's name has to be.
func NameFor(purpose string, workload api.ObjectRef) string {
	prefix, suffix := "scale-sentry-"+purpose+"-", "-"+Digest([]string{workload.Group(), workload.Kind, workload.Name})[:6]
	name := strings.ReplaceAll(workload.Name, ".", "-")
	return prefix + name[:min(len(name), validation.DNS1123LabelMaxLength-len(prefix)-len(suffix))] + suffix
}

// Digest is a short fingerprint of an API value, for telling whether it has changed.
func Digest[Value any](value Value) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // API values always encode.
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
