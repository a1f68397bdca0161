package fleet

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
)

func TestAPodIsTouchedUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "generator"}}
		client := fake.NewClientset(pod)
		g := newGenerator(fleetOn(client).cluster, pod, nil, nil)
		go g.remind(t.Context())
		patchesWithin := func(length time.Duration) int {
			client.ClearActions()
			time.Sleep(length)
			return len(client.Actions())
		}
		assert.Zero(t, patchesWithin(time.Minute))

		require.NoError(t, g.send(t.Context(), agent.Command{Number: 1, Stop: true}))
		assert.Zero(t, patchesWithin(time.Second))
		assert.InDelta(t, 6, patchesWithin(9*time.Second), 1)

		g.lock.Lock()
		g.answered = 1
		g.lock.Unlock()
		assert.Zero(t, patchesWithin(time.Minute))
	})
}
