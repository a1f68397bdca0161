package autoscale

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// ScaledObject is the kind by which KEDA is told to make an HPA.
const ScaledObject = "ScaledObject"

// Settings is the object to change in order to change an HPA: KEDA undoes edits to the HPAs that it makes.
type Settings struct{ api.ObjectRef }

// SettingsOf returns the HPA, or the ScaledObject that owns it.
func SettingsOf(hpa *HPA) Settings {
	if owner := metav1.GetControllerOf(hpa); owner != nil && owner.Kind == ScaledObject {
		return Settings{api.ObjectRef{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: hpa.Namespace, Name: owner.Name}}
	}
	return Settings{Ref(hpa)}
}

// Bounds names the fields of the lowest and the highest count.
func (s Settings) Bounds() (least, most string) {
	if s.Kind == ScaledObject {
		return "minReplicaCount", "maxReplicaCount"
	}
	return "minReplicas", "maxReplicas"
}

// MinPatch is a merge patch of the lowest count.
func (s Settings) MinPatch(count int32) string {
	least, _ := s.Bounds()
	return fmt.Sprintf(`{"spec":{%q:%d}}`, least, count)
}

// MaxPatch is a merge patch of the highest count.
func (s Settings) MaxPatch(count int32) string {
	_, most := s.Bounds()
	return fmt.Sprintf(`{"spec":{%q:%d}}`, most, count)
}

// ScaleUpPatch is a merge patch of the scale-up rules, which are JSON.
func (s Settings) ScaleUpPatch(rules string) string {
	spec := `{"behavior":{"scaleUp":` + rules + `}}`
	if s.Kind == ScaledObject {
		spec = `{"advanced":{"horizontalPodAutoscalerConfig":` + spec + `}}`
	}
	return `{"spec":` + spec + `}`
}

// Apply is the command that merges a patch.
func (s Settings) Apply(patch string) string { return s.Kubectl("patch", "--type=merge", "-p", patch) }
