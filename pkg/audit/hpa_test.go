package audit

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func scaledObject(spec string) string {
	return object("keda.sh/v1alpha1", "ScaledObject", "web", "spec: {scaleTargetRef: {name: web}, triggers: [{type: cpu, metricType: Utilization, metadata: {value: '60'}}], "+spec+"}")
}

func quotaOf(hard, more string) string {
	return object("v1", "ResourceQuota", "q", "spec: {hard: {"+hard+"}"+more+"}")
}

func limitRange(item string) string {
	return object("v1", "LimitRange", "lr", "spec: {limits: [{type: Container, "+item+"}]}")
}

func webWith(pod string) string { return app("Deployment", "web", "", pod) }

func cpuTarget(percent string) string {
	return "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: " + percent + "}}}]"
}

func TestAutoscalersInFiles(t *testing.T) {
	upTo10, bare := hpa("web", "maxReplicas: 10", ""), webWith("containers: [{name: main}]")
	capped := webWith("containers: [{name: main, resources: {limits: {cpu: 100m}}}]")
	old := func(version, spec string) string {
		return object("autoscaling/"+version, "HorizontalPodAutoscaler", "web", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, "+spec+"}")
	}
	canary := strings.Replace(web(""), "name: web", "name: canary", 1)
	runCases(t, files, only(HPA), []ruleCase{
		{"sound", web("") + upTo10, "", ""},
		{"no request", bare + upTo10, "MissingResourceRequests", "cpu: 100m"},
		{"a limit is a request", capped + upTo10, "", ""},
		{"a LimitRange gives one", bare + upTo10 + limitRange("defaultRequest: {cpu: 50m}"), "", ""},
		{"native sidecar", webWith(plainPod+", initContainers: [{name: proxy, restartPolicy: Always}]") + upTo10, "MissingResourceRequests", "initContainers"},
		{"init container", webWith(plainPod+", initContainers: [{name: setup}]") + upTo10, "", ""},
		{"no target", upTo10, "HPATargetMissing", "Warning"},
		{"wrong kind", app("StatefulSet", "web", "", plainPod) + upTo10, "HPATargetMissing", "kind: StatefulSet"},
		{"kind in lower case", web("") + strings.Replace(upTo10, "kind: Deployment", "kind: deployment", 1), "", ""},
		{"two HPAs", web("") + upTo10 + hpa("other", "maxReplicas: 4", ""), "HPAAmbiguous", ""},
		{"KEDA and its own HPA", web("") + scaledObject("") + hpa("keda-hpa-web", "maxReplicas: 100", ""), "", ""},
		{"KEDA and an HPA that it owns", web("") + scaledObject("") + hpa("old, "+ownedBy("keda.sh/v1alpha1", "ScaledObject", "web"), "maxReplicas: 100", ""), "", ""},
		{"KEDA and another HPA", web("") + scaledObject("") + upTo10, "HPAAmbiguous", "remove HorizontalPodAutoscaler web"},
		{"KEDA needs requests too", bare + scaledObject(""), "MissingResourceRequests", "60%"},
		{"no room", web("") + hpa("web", "minReplicas: 3, maxReplicas: 3", ""), "HPAMinEqualsMax", "maxReplicas: 6"},
		{"0 to 1 is room", web("") + scaledObject("maxReplicaCount: 1"), "", ""},
		{"parked", web("replicas: 0") + upTo10, "HPAScalingDisabled", "parked"},
		{"scale-up disabled", web("") + hpa("web", "maxReplicas: 3, behavior: {scaleUp: {selectPolicy: Disabled}}", ""), "HPAScalingDisabled", ""},
		{"pinned", web("replicas: 2") + upTo10, "ReplicasPinned", "replicas: null"},
		{"a dump of a live object is not pinned", app("Deployment", "web, uid: u", "replicas: 2", plainPod) + upTo10, "", ""},
		{"selector", web("") + canary + upTo10, "HPASelectorOverlap", "Deployment canary"},
		{"target beyond the limit", capped + hpa("web", "maxReplicas: 3, "+cpuTarget("91"), ""), "HPATargetUnreachable", "averageUtilization to 70"},
		{"target just within it", capped + hpa("web", "maxReplicas: 3, "+cpuTarget("90"), ""), "", ""},
		{"autoscaling/v1", capped + old("v1", "targetCPUUtilizationPercentage: 150"), "HPATargetUnreachable", "150%"},
		{"autoscaling/v2beta1", capped + old("v2beta1", "metrics: [{type: Resource, resource: {name: cpu, targetAverageUtilization: 150}}]"), "HPATargetUnreachable", "150%"},
		{"quota", web("") + app("StatefulSet", "db", "replicas: 2", plainPod) + upTo10 + quotaOf("requests.cpu: 750m", ""), "QuotaExceeded", "stops it at 5 of its maximum of 10"},
		{"quota that just fits", web("") + upTo10 + quotaOf("cpu: 1, pods: 10, secrets: 0", ""), "", ""},
		{"quota of another scope", web("") + upTo10 + quotaOf("pods: 1", ", scopes: [BestEffort]"), "", ""},
		{"quota that demands a limit", web("") + upTo10 + quotaOf("limits.memory: 1Gi", ""), "QuotaExceeded", "refuses every new pod"},
		{"default limit under the request", web("") + upTo10 + limitRange("default: {cpu: 50m}"), "HPATargetUnreachable LimitRangeViolated", "over the default limit of 50m"},
		{"request under the minimum", web("") + upTo10 + limitRange("min: {cpu: 200m}"), "LimitRangeViolated", "under the minimum of 200m"},
	})
}

func TestAutoscalersLive(t *testing.T) {
	with := func(kind, status, reason string) string {
		return hpa("web", "maxReplicas: 3", "conditions: [{type: "+kind+", status: '"+status+"', reason: "+reason+", message: why}]")
	}
	injected := webPod("a", "", "containers: [{name: main, resources: {requests: {cpu: 100m}}}, {name: mesh}]", true)
	runCases(t, live, only(HPA), []ruleCase{
		{"injected sidecar, once", web("") + injected + with("ScalingActive", "False", "FailedGetResourceMetric"), "MissingResourceRequests", "ContainerResource"},
		{"old pods", web("") + webPod("a", "", "containers: [{name: main}]", true) + with("AbleToScale", "True", "x"), "MissingResourceRequests", "rollout restart"},
		{"no readings yet", web("") + with("ScalingActive", "False", "FailedGetResourceMetric"), "MetricsUnavailable", "Warning"},
		{"external metric", web("") + with("ScalingActive", "False", "FailedGetExternalMetric"), "MetricsUnavailable", "Critical"},
		{"cannot update", web("") + with("AbleToScale", "False", "FailedUpdateScale"), "HPACannotScale", "why"},
		{"at the maximum", web("") + with("ScalingLimited", "True", "TooManyReplicas"), "HPAAtMaxReplicas", `"maxReplicas":6`},
		{"at the minimum", web("") + with("ScalingLimited", "True", "TooFewReplicas"), "", ""},
	})
	snapshot := live(t, web("")+with("ScalingActive", "False", "FailedGetResourceMetric"))
	snapshot.MetricsAPIError = "not found"
	result := Run(snapshot, only(HPA))
	assert.Equal(t, "MetricsUnavailable", codes(result.Findings))
	assert.Equal(t, api.Fail, result.Verdict)
}

func TestFastestScaleUp(t *testing.T) {
	const twoAMinute = "{type: Pods, value: 2, periodSeconds: 60}"
	for behavior, want := range map[string][2]int{ // seconds to 20, replicas within a minute
		"null":            {45, 20}, // 4, 8, 16, 20
		"{scaleDown: {}}": {30, 20}, // 5, 10, 20
		"{scaleUp: {policies: [" + twoAMinute + "]}}":                                                                   {540, 5},
		"{scaleUp: {stabilizationWindowSeconds: 120}}":                                                                  {135, 1},
		"{scaleUp: {selectPolicy: Min, policies: [" + twoAMinute + ", {type: Percent, value: 50, periodSeconds: 15}]}}": {540, 4},
	} {
		result := Run(files(t, web("")+hpa("web", "maxReplicas: 20, behavior: "+behavior, "")), Options{Checks: []Check{HPA}, SLA: time.Minute})
		fastest := result.Audit.Workloads[0].FastestScaleUp
		assert.Equal(t, want, [2]int{int(*fastest.Seconds), fastest.ReplicasWithinSLA}, behavior)
		assert.Equal(t, want[1] < 20, codes(result.Findings) == "HPAPolicyLimited", behavior)
	}
}
