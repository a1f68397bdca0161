//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// Only a run of hours fills a ConfigMap, so this test stores noise in place of a recording.
func TestScheduleReportOfALongRunIsKeptInParts(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	save := func(name string, size int) (store.Report, []byte) {
		n.kubectl("create", "configmap", name)
		report := store.Report{
			Cluster: &kube.Cluster{Clients: kube.Clients{Typed: n.client}}, Namespace: n.name,
			Job: metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: name, UID: types.UID(n.get("configmap/"+name, "{.metadata.uid}"))},
		}
		noise, recording := make([]byte, size), &store.Recording{}
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		_, _ = recording.Write(noise)
		require.NoError(t, report.Save(t.Context(), &api.Result{Verdict: api.Warn}, recording))
		result, err := report.Result(t.Context())
		require.NoError(t, err)
		assert.Equal(t, api.Warn, result.Verdict)
		return report, noise
	}

	report, want := save("hours", 2500<<10)
	recording, err := report.Recording(t.Context())
	require.NoError(t, err)
	got, err := io.ReadAll(recording)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want, got))

	report, _ = save("days", 9<<20)
	_, err = report.Recording(t.Context())
	assert.ErrorIs(t, err, store.ErrNoRecording)
}
