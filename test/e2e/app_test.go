//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/stretchr/testify/require"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// app is test/workload under the name billing, with a Service and an HPA. Its zero value is healthy.
// Amounts are small so that many tests fit on two cores: at 1 ms a request, 20 a second double the target.
type app struct {
	// Kind is Deployment unless set.
	Kind string
	// Args are the workload's flags.
	Args     []string
	Replicas int
	// MaxReplicas is 2 unless set.
	MaxReplicas int
	NoHPA       bool
	// Resources, Metrics and Behavior are YAML in flow style.
	Resources, Metrics, Behavior, Probe string
	// PodSpec and ServiceSpec are one more field each, in flow style.
	PodSpec, ServiceSpec string
	// Image is the test workload's unless set.
	Image string
	// Gated pods are Ready only once openGates has let them through, as deploy does for the first ones.
	Gated bool
}

const appTemplate = `
apiVersion: apps/v1
kind: {{.Kind}}
metadata: {name: billing}
spec:
  replicas: {{.Replicas}}
  selector: {matchLabels: {app: billing}}
  template:
    metadata: {labels: {app: billing}}
    spec:
      {{.PodSpec}}
      {{if .Gated}}readinessGates: [{conditionType: e2e/open}]{{end}}
      terminationGracePeriodSeconds: 10
      securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: server
          image: {{.Image}}
          args: [{{range .Args}}"{{.}}",{{end}}]
          env: [{name: TOKEN, value: open-sesame}]
          ports: [{name: http, containerPort: 8080}]
          resources: {{.Resources}}
          envFrom: [{secretRef: {name: tls, optional: true}}]
          readinessProbe: { {{.Probe}}, periodSeconds: 1, timeoutSeconds: 5}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata: {name: front}
spec:
  {{.ServiceSpec}}
  selector: {app: billing}
  ports: [{name: http, port: 80, targetPort: http}]
{{if not .NoHPA}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: billing}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: {{.Kind}}, name: billing}
  minReplicas: {{.Replicas}}
  maxReplicas: {{.MaxReplicas}}
  metrics: {{.Metrics}}
  behavior: {{.Behavior}}
{{end}}`

// deploy applies the app and waits until its pods are Ready.
func (n *namespace) deploy(a app) {
	n.t.Helper()
	a.Kind = cmp.Or(a.Kind, "Deployment")
	a.Replicas = cmp.Or(a.Replicas, 1)
	a.MaxReplicas = cmp.Or(a.MaxReplicas, 2)
	a.Resources = cmp.Or(a.Resources, "{requests: {cpu: 10m}}")
	a.Metrics = cmp.Or(a.Metrics, "[{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 100}}}]")
	a.Probe = cmp.Or(a.Probe, "httpGet: {path: /ready, port: http}")
	a.Behavior = cmp.Or(a.Behavior, "null")
	a.Args = append([]string{"-burn=1ms"}, a.Args...)
	a.Image = cmp.Or(a.Image, os.Getenv(imageVariable))
	var manifests strings.Builder
	require.NoError(n.t, template.Must(template.New("app").Parse(appTemplate)).Execute(&manifests, a))
	n.apply(manifests.String())
	if a.Gated {
		n.eventually("the first pods", time.Minute, func() bool { return len(n.appPods()) == a.Replicas })
		n.openGates()
	}
	n.kubectl("wait", a.Kind+"/billing", "--for=jsonpath={.status.readyReplicas}="+strconv.Itoa(a.Replicas), "--timeout=120s")
}

// appPods returns the names of the app's pods, oldest first.
func (n *namespace) appPods() []string {
	n.t.Helper()
	return strings.Fields(n.kubectl("get", "pods", "-l", "app=billing", "--sort-by=.metadata.creationTimestamp", "-o", "jsonpath={.items[*].metadata.name}"))
}

func (n *namespace) openGates() {
	n.t.Helper()
	for _, pod := range n.appPods() {
		n.kubectl("patch", "pod", pod, "--subresource=status", "-p", `{"status":{"conditions":[{"type":"e2e/open","status":"True"}]}}`)
	}
}

// served is the number of requests to / that a pod has had, by its own count.
func (n *namespace) served(pod string) int64 {
	n.t.Helper()
	count, err := strconv.ParseInt(n.kubectl("get", "--raw", "/api/v1/namespaces/"+n.name+"/pods/"+pod+":8080/proxy/served"), 10, 64)
	require.NoError(n.t, err)
	return count
}

// ours lists the Jobs and pods that the plugin has in the namespace.
func (n *namespace) ours() string {
	n.t.Helper()
	return n.kubectl("get", "jobs,pods", "-l", "app.kubernetes.io/managed-by=scale-sentry", "-o", "name")
}

// awaitMetrics waits until the metrics API has a reading of a pod in the namespace.
func (n *namespace) awaitMetrics() {
	n.t.Helper()
	n.eventually("pod metrics", 2*time.Minute, func() bool {
		var list metricsv1beta1.PodMetricsList
		require.NoError(n.t, json.Unmarshal([]byte(n.kubectl("get", "--raw", "/apis/metrics.k8s.io/v1beta1/namespaces/"+n.name+"/pods")), &list))
		return len(list.Items) > 0
	})
}
