package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// A run in the cluster leaves its report in ConfigMaps that its Job owns. A pod's log would not do:
// it is rotated, and goes with the node, which a cluster that has just scaled up soon removes.
const (
	resultKey    = "result.json"
	partsKey     = "recordingParts"
	recordingKey = "recording.jsonl.gz"
	// partBytes fits in the 1 MiB of a ConfigMap, and mostParts bounds what one run asks of etcd.
	partBytes = 1000 << 10
	mostParts = 8
)

// ErrNoRecording says that a report has its result alone.
var ErrNoRecording = fmt.Errorf("the run kept no recording: it ended before it had one, or that was over %d MB compressed", mostParts)

// Recording compresses what is written to it, and gives up once that is too much to keep.
type Recording struct {
	packed     bytes.Buffer
	compressor *gzip.Writer
}

// Write never fails.
func (r *Recording) Write(data []byte) (int, error) {
	if r.compressor == nil {
		r.compressor = gzip.NewWriter(&r.packed)
	}
	if r.tooLarge() {
		return len(data), nil
	}
	return r.compressor.Write(data)
}

func (r *Recording) tooLarge() bool { return r.packed.Len() > mostParts*partBytes }

func (r *Recording) parts() [][]byte {
	if r.compressor == nil || r.compressor.Close() != nil || r.tooLarge() {
		return nil
	}
	return slices.Collect(slices.Chunk(r.packed.Bytes(), partBytes))
}

// Report is where one Job's report is.
type Report struct {
	Cluster   *kube.Cluster
	Namespace string
	Job       metav1.OwnerReference
}

func (r Report) name(part int) string {
	if part == 0 {
		return r.Job.Name + "-report"
	}
	return fmt.Sprintf("%s-recording-%d", r.Job.Name, part)
}

// Save writes the result first, so that a quota that refuses the recording loses no verdict.
func (r Report) Save(ctx context.Context, result *api.Result, recording *Recording) error {
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	parts := recording.parts()
	contents := []corev1.ConfigMap{{Data: map[string]string{resultKey: string(text), partsKey: strconv.Itoa(len(parts))}}}
	for _, part := range parts {
		contents = append(contents, corev1.ConfigMap{BinaryData: map[string][]byte{recordingKey: part}})
	}
	for i, content := range contents {
		content.ObjectMeta = metav1.ObjectMeta{
			Name: r.name(i), Labels: map[string]string{kube.ManagedByLabel: kube.ManagedBy}, OwnerReferences: []metav1.OwnerReference{r.Job},
		}
		if err := kube.Persist(ctx, func(ctx context.Context) error {
			_, err := r.Cluster.Typed.CoreV1().ConfigMaps(r.Namespace).Create(ctx, &content, metav1.CreateOptions{FieldManager: kube.FieldManager})
			return err
		}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("store the report in ConfigMap %s: %w", content.Name, err)
		}
	}
	return nil
}

func (r Report) get(ctx context.Context, part int) (*corev1.ConfigMap, error) {
	return r.Cluster.Typed.CoreV1().ConfigMaps(r.Namespace).Get(ctx, r.name(part), metav1.GetOptions{})
}

// Result returns nil if the Job has left none.
func (r Report) Result(ctx context.Context) (*api.Result, error) {
	stored, err := r.get(ctx, 0)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	result := &api.Result{}
	if err := json.Unmarshal([]byte(stored.Data[resultKey]), result); err != nil {
		return nil, fmt.Errorf("%s in ConfigMap %s is damaged: %w", resultKey, stored.Name, err)
	}
	return result, nil
}

// Recording opens the recording.
func (r Report) Recording(ctx context.Context) (io.Reader, error) {
	stored, err := r.get(ctx, 0)
	if err != nil {
		return nil, err
	}
	count, _ := strconv.Atoi(stored.Data[partsKey]) // What is no number is no parts.
	if count <= 0 {
		return nil, ErrNoRecording
	}
	var packed bytes.Buffer
	for part := 1; part <= count; part++ {
		if stored, err = r.get(ctx, part); err != nil {
			return nil, errors.Join(errors.New("the recording is not whole"), err)
		}
		packed.Write(stored.BinaryData[recordingKey])
	}
	return gzip.NewReader(&packed)
}
