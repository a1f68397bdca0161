package run

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

func readyPodOf(controller types.UID) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: controller, Controller: new(true)}}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

func TestOnlyPodsOfACheckedControllerMayBeKilled(t *testing.T) {
	checked := victims{pods: []corev1.Pod{{}, readyPodOf("web")}}
	assert.True(t, checked.mayKill(new(readyPodOf("web"))))
	assert.False(t, checked.mayKill(new(readyPodOf("ledger"))))
	assert.False(t, checked.mayKill(&corev1.Pod{}))
}

func TestAStatusThatLagsItsPodsIsNoRollout(t *testing.T) {
	healthWith := func(updated, all int64) error {
		status := map[string]any{"status": map[string]any{"updatedReplicas": updated, "replicas": all}}
		return (&chaosRun{Chaos: Chaos{Target: chaos.Deployment("shop", "web")}, victims: victims{
			subject: &target.Workload{Object: &unstructured.Unstructured{Object: status}, Replicas: 2},
			pods:    []corev1.Pod{readyPodOf("web"), readyPodOf("web")},
		}}).checkHealth()
	}
	assert.NoError(t, healthWith(1, 1))
	assert.ErrorContains(t, healthWith(1, 2), "in a rollout")
}
