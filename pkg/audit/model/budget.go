package model

import (
	"errors"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Budget is a PodDisruptionBudget that the API server would accept.
type Budget struct {
	Object
	Spec     policyv1.PodDisruptionBudgetSpec
	Selector labels.Selector
	Status   policyv1.PodDisruptionBudgetStatus
	// Observed says that the controller has written Status for this Spec.
	Observed bool
}

func newBudget(pdb *policyv1.PodDisruptionBudget, place Place) (*Budget, error) {
	budget := &Budget{
		Object:   newObject("policy/v1", KindBudget, &pdb.ObjectMeta, place),
		Spec:     pdb.Spec,
		Status:   pdb.Status,
		Observed: pdb.Status.ObservedGeneration >= pdb.Generation,
	}
	if pdb.APIVersion == "policy/v1beta1" {
		budget.APIVersion = pdb.APIVersion
	}
	var err error
	budget.Selector, err = metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	switch {
	case err != nil && place.File != "":
		return nil, fmt.Errorf("spec.selector: %w", err)
	case err != nil, budget.APIVersion == "policy/v1beta1" && budget.Selector.Empty():
		// Old clusters hold invalid selectors, which eviction passes over.
		budget.Selector = labels.Nothing()
	}
	if pdb.Spec.MinAvailable != nil && pdb.Spec.MaxUnavailable != nil {
		return nil, errors.New("spec: minAvailable and maxUnavailable cannot both be set")
	}
	return budget, errors.Join(checkAmount("spec.minAvailable", pdb.Spec.MinAvailable), checkAmount("spec.maxUnavailable", pdb.Spec.MaxUnavailable))
}

func checkAmount(field string, amount *intstr.IntOrString) error {
	if amount == nil {
		return nil
	}
	value, err := intstr.GetScaledValueFromIntOrPercent(amount, 100, true)
	if err != nil || value < 0 || amount.Type == intstr.String && value > 100 {
		return fmt.Errorf("%s: %q is neither a whole number without quotes nor a percentage from 0%% to 100%%", field, amount.String())
	}
	return nil
}
