package chaos

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

// The bounds and defaults of the format.
const (
	// MaxDuration bounds a TTL and a recovery timeout, and MaxCount the pods of one kill.
	MaxDuration = time.Hour
	MaxCount    = 100

	maxTier                = 6
	defaultRecoveryTimeout = time.Minute
	defaultChecksTimeout   = 30 * time.Second
)

// Experiment is a valid ChaosExperiment, with its defaults.
type Experiment struct {
	Name, Namespace string
	Tier            int
	Fault           api.Fault
	// Deployment is scaled to zero; Count pods that Selector matches are killed.
	Deployment, Selector string
	Count                int
	TTL, RecoveryTimeout time.Duration
	Checks               []api.SteadyStateCheck
	// ChecksTimeout is how long after the recovery the checks may take to hold again.
	ChecksTimeout          time.Duration
	MaxPods                int
	Forbidden              []string
	AllowDangerous, DryRun bool
}

// Forbids reports whether blastRadius.forbiddenResources names a workload.
func (e *Experiment) Forbids(workload api.ObjectRef) bool {
	return slices.ContainsFunc(e.Forbidden, func(entry string) bool { return strings.EqualFold(entry, workload.Kind+"/"+workload.Name) })
}

// ReadExperiment checks a document, and reports all that is wrong with it at once.
// namespace is that of -n, or "" if none was given.
func ReadExperiment(document manifest.Document, namespace string) (*Experiment, error) {
	if !strings.EqualFold(document.APIVersion, api.ExperimentAPIVersion) || !strings.EqualFold(document.Kind, api.ExperimentKind) {
		return nil, document.Errorf("expected a %s of %s, found %q of %q", api.ExperimentKind, api.ExperimentAPIVersion, document.Kind, document.APIVersion)
	}
	var object struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta  `json:"metadata"`
		Spec     api.ExperimentSpec `json:"spec"`
		Status   json.RawMessage    `json:"status"`
	}
	if err := document.DecodeStrict(&object); err != nil {
		return nil, err
	}
	r := &experimentReader{spec: object.Spec, Experiment: Experiment{Name: object.Metadata.Name}}
	r.require("metadata.name", r.Name)
	r.readGeneral()
	r.readChecks()
	r.readInjection()
	r.readNamespace(object.Metadata.Namespace, namespace)
	r.readBlastRadius()
	if len(r.problems) > 0 {
		return nil, document.Errorf("%s", strings.Join(r.problems, "; "))
	}
	return &r.Experiment, nil
}

type experimentReader struct {
	Experiment
	spec     api.ExperimentSpec
	problems []string
}

func (r *experimentReader) refuse(field, format string, args ...any) {
	r.problems = append(r.problems, field+": "+fmt.Sprintf(format, args...))
}

func (r *experimentReader) require(field, value string) bool {
	if strings.TrimSpace(value) == "" {
		r.refuse(field, "is required")
		return false
	}
	return true
}

func (r *experimentReader) requireName(field, value string) {
	if r.require(field, value) && len(validation.IsDNS1123Subdomain(value)) > 0 {
		r.refuse(field, "must be a name of lower-case letters, digits, '-' and '.', not %q", value)
	}
}

// oneOf returns the word that value spells, in any letter case.
func (r *experimentReader) oneOf(field, value string, words ...string) string {
	if i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, value) }); i >= 0 {
		return words[i]
	}
	if r.require(field, value) {
		r.refuse(field, "%s is not supported; use %s", value, strings.Join(words, " or "))
	}
	return ""
}

func (r *experimentReader) duration(field, text string, unset time.Duration) time.Duration {
	duration, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || duration < 0 || duration > MaxDuration {
		r.refuse(field, "must be a duration from 0s to %s, such as 90s, not %q", MaxDuration, text)
	}
	return cmp.Or(duration, unset)
}

func (r *experimentReader) readGeneral() {
	if r.Tier = cmp.Or(r.spec.Tier, 1); r.Tier < 1 || r.Tier > maxTier {
		r.refuse("spec.tier", "must be from 1 to %d, not %d", maxTier, r.Tier)
	}
	r.requireName("spec.target.operator", r.spec.Target.Operator)
	r.requireName("spec.target.component", r.spec.Target.Component)
	r.require("spec.hypothesis.description", r.spec.Hypothesis.Description)
	r.RecoveryTimeout = r.duration("spec.hypothesis.recoveryTimeout", r.spec.Hypothesis.RecoveryTimeout, defaultRecoveryTimeout)
}

func (r *experimentReader) readChecks() {
	r.ChecksTimeout = r.duration("spec.steadyState.timeout", r.spec.SteadyState.Timeout, defaultChecksTimeout)
	for i, check := range r.spec.SteadyState.Checks {
		field := fmt.Sprintf("spec.steadyState.checks[%d].", i)
		r.require(field+"kind", check.Kind)
		r.require(field+"name", check.Name)
		r.refuseReserved(field+"namespace", check.Namespace)
		switch check.Type = r.oneOf(field+"type", check.Type, api.ConditionTrue, api.ResourceExists, api.FieldEquals); check.Type {
		case api.ConditionTrue:
			r.require(field+"conditionType", check.ConditionType)
		case api.FieldEquals:
			if r.require(field+"fieldPath", check.FieldPath); check.ExpectedValue == nil {
				r.refuse(field+"expectedValue", "is required")
			}
		}
		r.Checks = append(r.Checks, check)
	}
}

func (r *experimentReader) readInjection() {
	injection := r.spec.Injection
	if r.Count = cmp.Or(injection.Count, 1); r.Count < 1 || r.Count > MaxCount {
		r.refuse("spec.injection.count", "must be from 1 to %d, not %d", MaxCount, r.Count)
	}
	r.TTL = r.duration("spec.injection.ttl", injection.TTL, r.RecoveryTimeout)
	high := r.oneOf("spec.injection.dangerLevel", cmp.Or(injection.DangerLevel, "low"), "low", "medium", "high") == "high"
	if high && !r.spec.BlastRadius.AllowDangerous {
		r.refuse("spec.injection.dangerLevel", "high needs spec.blastRadius.allowDangerous: true")
	}

	switch r.oneOf("spec.injection.type", injection.Type, api.InjectScaleZero, api.InjectPodKill) {
	case api.InjectScaleZero:
		const field = "spec.injection.parameters.name"
		r.Fault, r.Deployment = api.ScaleZero, r.parameter("name")
		r.requireName(field, r.Deployment)
		for _, prefix := range []string{"chaos-rollback-", "chaos-result-", "chaos-controller-", "chaos-backup-", "operator-chaos-"} {
			if strings.HasPrefix(r.Deployment, prefix) {
				r.refuse(field, "names that begin with %s belong to the chaos operator", prefix)
			}
		}
		if !high {
			r.refuse("spec.injection.dangerLevel", "must be high for %s", api.InjectScaleZero)
		}
	case api.InjectPodKill:
		const field = "spec.injection.parameters.labelSelector"
		r.Fault, r.Selector = api.PodKill, r.parameter("labelSelector")
		if _, err := labels.Parse(r.Selector); r.require(field, r.Selector) && err != nil {
			r.refuse(field, "%v", err)
		}
	}
}

// parameter takes a key in any letter case, as the fields around it are taken.
func (r *experimentReader) parameter(name string) string {
	parameters := r.spec.Injection.Parameters
	for key, value := range parameters {
		if _, exact := parameters[name]; !exact && strings.EqualFold(key, name) {
			return string(value)
		}
	}
	return string(parameters[name])
}
