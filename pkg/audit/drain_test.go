package audit

import "testing"

func service(spec string) string {
	return object("v1", "Service", "front", "spec: {selector: {app: web}, "+spec+"}")
}

func TestDraining(t *testing.T) {
	const probed = "containers: [{name: main, readinessProbe: {}}]"
	front := service("ports: [{port: 80, targetPort: http}]")
	hooked := func(hook string) string {
		return webWith("containers: [{name: main, readinessProbe: {}, lifecycle: {preStop: " + hook + "}}]")
	}
	rolling := func(replicas, update string) string {
		return app("Deployment", "web", "replicas: "+replicas+", strategy: {rollingUpdate: {"+update+"}}", probed)
	}
	runCases(t, files, only(Drain), []ruleCase{
		{"sound", hooked("{sleep: {seconds: 5}}") + front, "", ""},
		{"the container that serves", webWith("containers: [{name: log}, {name: api, ports: [{name: http, containerPort: 8080}]}]") + front, "MissingPreStop MissingReadinessProbe", "Container api"},
		{"a worker", web(""), "MissingReadinessProbe", "Info"},
		{"headless", webWith(probed) + service("clusterIP: None"), "", ""},
		{"metrics only", webWith(probed) + service("ports: [{name: http-metrics, port: 9090}]"), "", ""},
		{"the fix makes room for itself", webWith("terminationGracePeriodSeconds: 3, "+probed) + front, "MissingPreStop", "terminationGracePeriodSeconds: 8"},
		{"sleep action", hooked("{sleep: {seconds: 30}}"), "PreStopExceedsGrace", "terminationGracePeriodSeconds: 40"},
		{"sleep command", hooked("{exec: {command: [/bin/sleep, 1m]}}"), "PreStopExceedsGrace", "sleeps 60 s of a 30 s"},
		{"sleeps in a script", hooked("{exec: {command: [sh, -ec, 'sleep 20 && quit; sleep 15']}}"), "PreStopExceedsGrace", "sleeps 35 s"},
		{"a sleep that may not run", hooked("{exec: {command: [sh, -c, 'if busy; then echo; sleep 99; fi']}}"), "", ""},
		{"Recreate", app("Deployment", "web", "strategy: {type: Recreate}", probed), "RolloutDropsAllPods", "Recreate"},
		{"rounds down", rolling("2", "maxUnavailable: 99%"), "", ""},
		{"all at once", rolling("2", "maxUnavailable: 2"), "RolloutDropsAllPods", "2 of 2 pods"},
		{"at the minimum", rolling("5", "maxUnavailable: 2") + hpa("web", "minReplicas: 2, maxReplicas: 9", ""), "RolloutDropsAllPods", "minimum"},
		{"no surge", rolling("1", "maxSurge: 0"), "RolloutDropsAllPods", "becomes 1"},
		{"parked", rolling("0", "maxUnavailable: 100%"), "", ""},
		{"a lone StatefulSet pod", app("StatefulSet", "db", "updateStrategy: {rollingUpdate: {maxUnavailable: 1}}", probed), "", ""},
		{"every node", app("DaemonSet", "log", "updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}", probed), "RolloutDropsAllPods", "every node"},
	})
}

func TestDNS(t *testing.T) {
	runCases(t, files, only(DNS), []ruleCase{
		{"default", web(""), "DNSNdotsHigh", "Info With ndots 5"},
		{"other options stay", webWith("dnsConfig: {options: [{name: edns0}]}, " + plainPod), "DNSNdotsHigh", "edns0"},
		{"lowered", webWith("dnsConfig: {options: [{name: ndots, value: '4'}]}, " + plainPod), "", ""},
		{"the node's resolver", webWith("dnsPolicy: Default, " + plainPod), "", ""},
		{"host network", webWith("hostNetwork: true, " + plainPod), "", ""},
		{"host network, cluster DNS", webWith("hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet, " + plainPod), "DNSNdotsHigh", ""},
	})
}
