package chaos

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	parsed := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &parsed.Object))
	return parsed
}

func TestManagers(t *testing.T) {
	for metadata, want := range map[string]api.Manager{
		"ownerReferences: [{kind: Note, name: a}, {kind: Shop, name: b, controller: true}]":      {Role: api.RoleOwner, Name: "Shop/b"},
		"ownerReferences: [{kind: ClusterServiceVersion, name: shop.v1}]":                        {Role: api.RoleOLM, Name: "shop.v1"},
		"annotations: {argocd.argoproj.io/tracking-id: 'shop:apps/Deployment:shop/web'}":         {Role: api.RoleArgoCD, Name: "shop"},
		"managedFields: [{manager: argocd-controller}]":                                          {Role: api.RoleArgoCD},
		"labels: {helm.toolkit.fluxcd.io/name: shop, app.kubernetes.io/instance: plain-release}": {Role: api.RoleFlux, Name: "shop"},
	} {
		assert.Equal(t, []api.Manager{want}, Managers(object(t, "metadata: {"+metadata+"}"), nil))
	}
	keda := &autoscale.HPA{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "ScaledObject", Name: "web", Controller: new(true)}}}}
	assert.Equal(t, []api.Manager{{Role: api.RoleKEDA, Name: "web"}}, Managers(object(t, "metadata: {}"), []*autoscale.HPA{keda}))
}

func TestHealthSignalsLeaveOutWhatAnyReconcileChanges(t *testing.T) {
	assert.Equal(t, []string{"Ready=True", "health.status=Healthy", "phase=Available", "readyReplicas=2", "server=Running"}, healthSignals(object(t, `
status:
  observedGeneration: 4
  lastStateChangeTime: yesterday
  phase: Available
  readyReplicas: 2
  server: Running
  health: {status: Healthy, message: fine}
  conditions: [{type: Ready, status: "True", lastTransitionTime: yesterday}, {phase: Pending}, odd]`)))
}

func TestCallers(t *testing.T) {
	service := func(name, app string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": app}}}
	}
	hook := func(namespace, service, group string) admissionv1.MutatingWebhook {
		return admissionv1.MutatingWebhook{
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: namespace, Name: service}},
			Rules:        []admissionv1.RuleWithOperations{{Rule: admissionv1.Rule{APIGroups: []string{group}, Resources: []string{"*"}}}},
		}
	}
	cluster := &kube.Cluster{Clients: kube.Clients{
		Typed: fake.NewClientset(service("front", "web"), service("other", "db"), &admissionv1.MutatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: "inject"},
			Webhooks:   []admissionv1.MutatingWebhook{hook("shop", "front", ""), hook("shop", "front", "example.com"), hook("shop", "other", ""), hook("depot", "front", "")},
		}),
		Dynamic: dynamicfake.NewSimpleDynamicClient(runtime.NewScheme(), object(t,
			"{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com}, spec: {service: {namespace: shop, name: front}}}")),
	}}
	found, unchecked := Callers(t.Context(), cluster, "shop", []labels.Set{{"app": "web"}})
	assert.Empty(t, unchecked)
	assert.Equal(t, []Caller{
		{"MutatingWebhookConfiguration/inject", true, "shop", "front"}, {"MutatingWebhookConfiguration/inject", false, "shop", "front"},
		{"APIService/v1.example.com", false, "shop", "front"},
	}, found)
}

func TestAFailedCheckOfASecretShowsNeitherValue(t *testing.T) {
	check := api.SteadyStateCheck{Type: api.FieldEquals, Kind: "secret", FieldPath: "data.key", ExpectedValue: new(api.Scalar("wanted"))}
	assert.Equal(t, "has another value at data.key", violation(check, object(t, "{kind: Secret, data: {key: found}}")))
}
