package audit

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// drainOf drains n1 towards n2, which has one core and this spec.
func drainOf(t *testing.T, objects, spec string) *api.Result {
	var node corev1.Node
	require.NoError(t, yaml.UnmarshalStrict([]byte("{metadata: {name: n2, labels: {pool: blue}}, spec: {"+spec+"},"+
		"status: {allocatable: {cpu: 1, pods: 4}, conditions: [{type: Ready, status: 'True'}]}}"), &node))
	snapshot := live(t, objects)
	snapshot.Nodes = []*corev1.Node{&node}
	return Run(snapshot, Options{Checks: []Check{PDB}, Node: "n1"})
}

func TestNodeDrain(t *testing.T) {
	const here = "nodeName: n1, " + plainPod
	pods := web("replicas: 3") + webPod("a", "", here, true) + webPod("b", "", here, true) + webPod("c", "", "nodeName: n2", true)
	sick := web("replicas: 3") + webPod("a", "", here, false)
	daemon := object("v1", "Pod", "d, labels: {app: d}, "+ownedBy("apps/v1", "DaemonSet", "d"), "spec: {"+here+"}")
	for name, test := range map[string]struct {
		objects   string
		otherNode bool
		want      []api.Hold
	}{
		"room for all":             {pods + pdb("web", "minAvailable: 1", "app: web", status(3, 1)), true, nil},
		"one at a time":            {pods + pdb("web", "minAvailable: 2", "app: web", status(3, 2)), true, []api.Hold{api.Waits, api.Waits}},
		"nowhere to go":            {pods + pdb("web", "minAvailable: 2", "app: web", status(3, 2)), false, []api.Hold{api.Hangs, api.Hangs}},
		"none allowed":             {pods + pdb("web", "minAvailable: 3", "app: web", status(3, 3)), true, []api.Hold{api.Hangs, api.Hangs}},
		"unhealthy, budget met":    {sick + pdb("web", "minAvailable: 2", "app: web", status(2, 2)), true, nil},
		"unhealthy, budget broken": {sick + pdb("web", "minAvailable: 2", "app: web", status(1, 2)), true, []api.Hold{api.Hangs}},
		"unhealthy, always allow":  {sick + pdb("web", "minAvailable: 2, unhealthyPodEvictionPolicy: AlwaysAllow", "app: web", status(1, 2)), true, nil},
		"a DaemonSet stays":        {daemon + pdb("d", "maxUnavailable: 0", "app: d", ""), true, nil},
		"no owner":                 {object("v1", "Pod", "p", "spec: {"+here+"}"), true, []api.Hold{api.NeedsFlag}},
	} {
		t.Run(name, func(t *testing.T) {
			result := drainOf(t, test.objects, fmt.Sprintf("unschedulable: %t", !test.otherNode))
			var holds []api.Hold
			for _, pod := range result.Audit.Node.Held {
				holds = append(holds, pod.Hold)
			}
			assert.Equal(t, test.want, holds)
			hangs := len(holds) > 0 && holds[0] == api.Hangs
			assert.Equal(t, hangs, result.Audit.Node.Hangs)
			assert.Equal(t, hangs, result.Verdict == api.Fail)
		})
	}
}

func TestADrainHangsWhereReplacementsFindNoNode(t *testing.T) {
	cpu := func(amount string) string {
		return "containers: [{name: main, resources: {requests: {cpu: " + amount + "}}}]"
	}
	resident := func(name, spec string) string { return object("v1", "Pod", name, "spec: {nodeName: n2, "+spec+"}") }
	const tainted = "taints: [{key: db, effect: NoSchedule}]"
	for name, test := range map[string]struct{ pod, node, residents, hangs string }{
		"two fit":          {pod: cpu("500m")},
		"one fits":         {pod: cpu("501m"), hangs: "can run 1 of the 2 replacements that it takes (no room for cpu)"},
		"taken":            {pod: cpu("100m"), residents: resident("r", cpu("950m")), hangs: "no other node can run a replacement (no room for cpu)"},
		"overcommitted":    {pod: cpu("100m"), residents: resident("r", cpu("2")), hangs: "no other node can run a replacement"},
		"preempted":        {pod: "priority: 5, " + cpu("100m"), residents: resident("r", "priority: 4, "+cpu("950m"))},
		"too many pods":    {residents: resident("r", "") + resident("s", "") + resident("t", ""), hangs: "(no room for pods)"},
		"no such device":   {pod: "containers: [{name: main, resources: {requests: {example.com/gpu: 1}}}]", hangs: "(no room for example.com/gpu)"},
		"tainted":          {node: tainted, hangs: "(taint db)"},
		"tolerated":        {node: tainted, pod: "tolerations: [{key: db, operator: Exists}]"},
		"only discouraged": {node: "taints: [{key: db, effect: PreferNoSchedule}]"},
		"its pool":         {pod: "nodeSelector: {pool: blue}"},
		"another pool":     {pod: "nodeSelector: {pool: red}", hangs: "(node selector or affinity)"},
	} {
		t.Run(name, func(t *testing.T) {
			objects := web("replicas: 3") + pdb("web", "minAvailable: 2", "app: web", status(3, 2)) + test.residents
			for _, pod := range []string{"a", "b", "c"} {
				objects += webPod(pod, "", "nodeName: n1, "+test.pod, true)
			}
			drain := drainOf(t, objects, test.node).Audit.Node
			assert.Equal(t, test.hangs != "", drain.Hangs)
			assert.Contains(t, drain.Held[0].Reason, test.hangs)
		})
	}
}
