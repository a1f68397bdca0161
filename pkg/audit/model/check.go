package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

// check refuses what the API server would refuse and the rules would misjudge.
func check(object typedObject, document manifest.Document) error {
	// A variable that is yet to be substituted stands for one namespace as well as its value would.
	if name := object.GetNamespace(); name != "" && !strings.Contains(name, "$") && len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("metadata.namespace: %q is not made of lower-case letters, digits and dashes", name)
	}
	switch o := object.(type) {
	case *policyv1.PodDisruptionBudget:
		return checkBudgetFields(document)
	case *autoscale.HPA:
		if least := max(autoscale.MinReplicas(o), 1); o.Spec.MaxReplicas < least {
			return fmt.Errorf("spec.maxReplicas: %d is less than the minimum of %d", o.Spec.MaxReplicas, least)
		}
	}
	w := newWorkload(object, Place{})
	switch {
	case w == nil:
		return nil
	case ptr.Deref(w.Replicas, 0) < 0:
		return errors.New("spec.replicas: must not be negative")
	case w.Template == nil || len(w.Template.Spec.Containers) == 0:
		return errors.New("spec.template.spec.containers: there are none; if this is a patch, build it with -k")
	case slices.ContainsFunc(w.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == "" }):
		return errors.New("spec.template.spec.containers: one has no name")
	}
	return nil
}

// checkBudgetFields catches a misspelt or misplaced field, which would read as an absent one:
// a selector with no known field selects every pod.
func checkBudgetFields(document manifest.Document) error {
	var fields struct{ Spec json.RawMessage }
	if err := json.Unmarshal(document.JSON, &fields); err != nil || fields.Spec == nil {
		return err
	}
	strict := json.NewDecoder(bytes.NewReader(fields.Spec))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&policyv1.PodDisruptionBudgetSpec{}); err != nil {
		return fmt.Errorf("spec: %s; it takes minAvailable or maxUnavailable, and a selector with matchLabels or matchExpressions", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// misspelt is for a kind that no rule knows. In the groups of workloads and budgets, few such kinds exist.
func misspelt(ref api.ObjectRef) bool {
	return slices.Contains([]string{"apps", "batch", "autoscaling", "policy"}, ref.Group()) &&
		!slices.Contains([]string{"ControllerRevision", "PodSecurityPolicy", "Eviction", "Scale"}, ref.Kind)
}

// hugeExponent follows the key of an amount such as 1e999999999.
var hugeExponent = regexp.MustCompile(`^[+-]?[0-9.]+[eE][+-]?[0-9]{4,}"`)

// checkAmounts refuses such an amount, on whose digits Kubernetes' own arithmetic would hang.
// It goes by the key, since a short commit hash can look the same.
func checkAmounts(document manifest.Document) error {
	for _, key := range []string{"cpu", "gpu", "memory", "storage", "pods", "sizeLimit", "divisor", "averageValue", "tolerance"} {
		for _, rest := range bytes.Split(document.JSON, []byte(key+`":"`))[1:] {
			if amount := hugeExponent.Find(rest); amount != nil {
				return document.Errorf(`%s %s: "%s is out of range`, document.Kind, key, amount)
			}
		}
	}
	return nil
}
