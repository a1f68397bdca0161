package kube

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// scripted answers each list and watch with the next of its replies. A real server expires
// a watch only minutes after a compaction.
type scripted struct {
	lists   chan *corev1.PodList
	watches chan watch.Interface
	told    chan string
}

func (s scripted) List(context.Context, metav1.ListOptions) (*corev1.PodList, error) {
	return <-s.lists, nil
}

func (s scripted) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.told <- "watch from " + options.ResourceVersion
	return <-s.watches, nil
}

func TestAWatchResumesAndRelists(t *testing.T) {
	pod := func(name, version string) corev1.Pod {
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), ResourceVersion: version}}
	}
	s := scripted{make(chan *corev1.PodList, 2), make(chan watch.Interface, 3), make(chan string, 20)}
	s.lists <- &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}, Items: []corev1.Pod{pod("a", "1")}}
	s.lists <- &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "9"}, Items: []corev1.Pod{pod("b", "2")}}
	closed, expired := watch.NewRaceFreeFake(), watch.NewRaceFreeFake()
	closed.Add(new(pod("b", "2")))
	closed.Stop()
	expired.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
	for _, stream := range []watch.Interface{closed, expired, watch.NewRaceFreeFake()} {
		s.watches <- stream
	}

	require.NoError(t, Start(t.Context(), s, Watch[*corev1.Pod]{
		Changed:   func(pod *corev1.Pod, deleted bool) { s.told <- fmt.Sprint(pod.Name, " deleted=", deleted) },
		Connected: func(connected bool) { s.told <- fmt.Sprint("connected=", connected) },
	}))
	for _, want := range []string{
		"a deleted=false", "watch from 1", "b deleted=false", "watch from 2",
		"connected=false", "a deleted=true", "b deleted=false", "watch from 9", "connected=true",
	} {
		assert.Equal(t, want, <-s.told)
	}
}

func TestNamesFitAndDiffer(t *testing.T) {
	long := api.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Name: strings.Repeat("a.", 126) + "b"}
	other := long
	other.Kind = "StatefulSet"
	assert.Empty(t, validation.IsDNS1123Label(NameFor("history", long)))
	assert.NotEqual(t, NameFor("load", long), NameFor("load", other))
	// Stored history is found by this name, in every later release.
	assert.Equal(t, "scale-sentry-history-billing-54ff48", NameFor("history", api.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Name: "billing"}))
}
