package autoscale

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const scaledObject = "ScaledObject"

// Settings is the object to change in order to change an HPA: KEDA undoes edits to the HPAs that it makes.
type Settings struct{ api.ObjectRef }

// SettingsOf returns the HPA, or the ScaledObject that owns it.
func SettingsOf(hpa *HPA) Settings {
	if owner := metav1.GetControllerOf(hpa); owner != nil && owner.Kind == scaledObject {
		return Settings{api.ObjectRef{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: hpa.Namespace, Name: owner.Name}}
	}
	return Settings{Ref(hpa)}
}

// SetMin is the command that sets the lowest count.
func (s Settings) SetMin(count int32) string {
	return s.patch(`{"minReplicas":%d}`, `{"minReplicaCount":%d}`, count)
}

// SetMax is the command that sets the highest count.
func (s Settings) SetMax(count int32) string {
	return s.patch(`{"maxReplicas":%d}`, `{"maxReplicaCount":%d}`, count)
}

// FreeScaleUp is the command that lets the HPA add so many pods at once, with no wait.
func (s Settings) FreeScaleUp(pods int32) string {
	const behavior = `{"behavior":{"scaleUp":{"stabilizationWindowSeconds":0,"selectPolicy":"Max","policies":[{"type":"Pods","value":%d,"periodSeconds":15}]}}}`
	return s.patch(behavior, `{"advanced":{"horizontalPodAutoscalerConfig":`+behavior+`}}`, pods)
}

func (s Settings) patch(hpaSpec, kedaSpec string, value int32) string {
	spec := hpaSpec
	if s.Kind == scaledObject {
		spec = kedaSpec
	}
	return s.Kubectl("patch", "--type=merge", "-p", `{"spec":`+fmt.Sprintf(spec, value)+`}`)
}
