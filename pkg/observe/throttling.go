package observe

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// Throttling records the kubelet's counts for those containers of a pod that have a CPU limit.
// It needs the right to get nodes/proxy, which few users have.
func (o *Observer) Throttling(ctx context.Context, pod *corev1.Pod) error {
	stream, err := o.Cluster.Typed.CoreV1().RESTClient().Get().Resource("nodes").Name(pod.Spec.NodeName).
		SubResource("proxy").Suffix("metrics", "cadvisor").SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()

	var counts []*record.Throttling
	for _, container := range LimitedContainers(pod) {
		counts = append(counts, &record.Throttling{Pod: pod.Name, Container: container.Name, Limit: container.Resources.Limits.Cpu().AsApproximateFloat64()})
	}
	// A node's page runs to megabytes, of which we want a few lines. Names hold nothing that needs escaping.
	label := func(line, name, value string) bool {
		return strings.Contains(line, "{"+name+`="`+value+`"`) || strings.Contains(line, ","+name+`="`+value+`"`)
	}
	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, 1<<20)
	for scanner.Scan() {
		line := scanner.Text()
		metric, _, _ := strings.Cut(line, "{")
		if !strings.HasPrefix(metric, "container_cpu_cfs_") || !label(line, "pod", pod.Name) || !label(line, "namespace", pod.Namespace) {
			continue
		}
		text, _, _ := strings.Cut(strings.TrimSpace(line[strings.LastIndex(line, "}")+1:]), " ")
		value, err := strconv.ParseFloat(text, 64)
		i := slices.IndexFunc(counts, func(count *record.Throttling) bool { return label(line, "container", count.Container) })
		switch {
		case err != nil || i < 0:
		case metric == "container_cpu_cfs_periods_total":
			counts[i].Periods = int64(value)
		case metric == "container_cpu_cfs_throttled_periods_total":
			counts[i].Throttled = int64(value)
		}
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("read the kubelet's figures: %w", err)
	}
	for _, count := range counts {
		o.Sink.Add(count)
	}
	return nil
}

// LimitedContainers are those that can be throttled.
func LimitedContainers(pod *corev1.Pod) []corev1.Container {
	return slices.DeleteFunc(slices.Clone(pod.Spec.Containers), func(container corev1.Container) bool { return container.Resources.Limits.Cpu().IsZero() })
}
