package api

import (
	"encoding/json"
	"strings"
)

// The type of a ChaosExperiment manifest.
const (
	ExperimentAPIVersion = "chaos.operatorchaos.io/v1alpha1"
	ExperimentKind       = "ChaosExperiment"
)

// The injection types that are run.
const (
	InjectScaleZero = "DeploymentScaleZero"
	InjectPodKill   = "PodKill"
)

// ExperimentSpec is the spec of a ChaosExperiment. Durations stay text, so that an error can name its field.
type ExperimentSpec struct {
	Tier   int `json:"tier"`
	Target struct {
		Operator  string `json:"operator"`
		Component string `json:"component"`
		Resource  string `json:"resource"`
	} `json:"target"`
	SteadyState struct {
		Checks  []SteadyStateCheck `json:"checks"`
		Timeout string             `json:"timeout"`
	} `json:"steadyState"`
	Injection struct {
		Type        string            `json:"type"`
		Parameters  map[string]Scalar `json:"parameters"`
		Count       int               `json:"count"`
		TTL         string            `json:"ttl"`
		DangerLevel string            `json:"dangerLevel"`
	} `json:"injection"`
	Hypothesis struct {
		Description     string `json:"description"`
		RecoveryTimeout string `json:"recoveryTimeout"`
	} `json:"hypothesis"`
	BlastRadius struct {
		MaxPodsAffected    int      `json:"maxPodsAffected"`
		AllowedNamespaces  []string `json:"allowedNamespaces"`
		ForbiddenResources []string `json:"forbiddenResources"`
		AllowDangerous     bool     `json:"allowDangerous"`
		DryRun             bool     `json:"dryRun"`
	} `json:"blastRadius"`
}

// The types of check.
const (
	ConditionTrue  = "conditionTrue"
	ResourceExists = "resourceExists"
	FieldEquals    = "fieldEquals"
)

// SteadyStateCheck must hold before a fault and after it.
type SteadyStateCheck struct {
	Type          string  `json:"type"`
	APIVersion    string  `json:"apiVersion"`
	Kind          string  `json:"kind"`
	Name          string  `json:"name"`
	Namespace     string  `json:"namespace"`
	ConditionType string  `json:"conditionType"`
	FieldPath     string  `json:"fieldPath"`
	ExpectedValue *Scalar `json:"expectedValue"`
}

// Scalar is text that may have been typed without quotes, as 3 or true.
type Scalar string

// UnmarshalJSON takes a number or a boolean as it is spelt.
func (s *Scalar) UnmarshalJSON(text []byte) error {
	if strings.ContainsRune(`"{[n`, rune(text[0])) {
		return json.Unmarshal(text, (*string)(s))
	}
	*s = Scalar(text)
	return nil
}
