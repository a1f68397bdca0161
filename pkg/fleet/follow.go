package fleet

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// silenceLimit is how long a log may be quiet before its connection is taken for dead. An agent prints every second.
const silenceLimit = 5 * time.Second

// generator is one pod of the fleet.
type generator struct {
	cluster *kube.Cluster
	pod     *corev1.Pod
	pods    *agentpod.Pods
	sink    record.Sink
	// parts are what is left to send of its sealed spec.
	parts [][]byte

	// These belong to follow.
	lastLine  int64
	lastStamp *metav1.Time
	clock     clock

	lock     sync.Mutex
	hello    *agent.Hello
	answered int
	gone     string
}

func newGenerator(cluster *kube.Cluster, pod *corev1.Pod, pods *agentpod.Pods, sink record.Sink) *generator {
	return &generator{cluster: cluster, pod: pod, pods: pods, sink: sink}
}

// await polls a condition on what the generator has said.
func (g *generator) await(ctx context.Context, condition func() bool) error {
	for {
		g.lock.Lock()
		met, gone := condition(), g.gone
		g.lock.Unlock()
		switch {
		case met:
			return nil
		case gone != "":
			return fmt.Errorf("generator %s %s", g.pod.Name, gone)
		case !kube.Pause(ctx, 10*time.Millisecond):
			return fmt.Errorf("generator %s did not answer: %w", g.pod.Name, ctx.Err())
		}
	}
}

// follow records each line of the log once, through any number of reconnections.
func (g *generator) follow(ctx context.Context) {
	for {
		// A log that is read to its end after its writer ended has nothing more to give.
		fate, deleted := g.pods.Fate(g.pod.Name)
		farewell, err := g.read(ctx)
		if farewell != "" {
			fate = farewell
		}
		if fate != "" && (err == nil || deleted || kube.Refused(err)) {
			g.sink.Add(&record.GeneratorGone{Generator: g.pod.Name, Reason: fate})
			g.lock.Lock()
			defer g.lock.Unlock()
			g.gone = fate
			return
		}
		if !kube.Pause(ctx, kube.RetryPause) {
			return
		}
	}
}

// read follows the log over one connection. It returns a farewell if it met the agent's last line.
func (g *generator) read(ctx context.Context) (farewell string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(silenceLimit, cancel)
	defer silence.Stop()

	asked := g.sink.Now()
	stream, err := g.cluster.Streams.Typed.CoreV1().Pods(g.pod.Namespace).
		GetLogs(g.pod.Name, &corev1.PodLogOptions{Container: agentpod.Container, Follow: true, Timestamps: true, SinceTime: g.lastStamp}).Stream(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	g.clock.addRoundTrip(g.sink.Now() - asked)

	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, record.MaxLineBytes/2)
	for scanner.Scan() {
		silence.Reset(silenceLimit)
		// Whatever else is in a log is passed over, the API's own errors included: it answers 200 with those.
		stamp, text, _ := bytes.Cut(scanner.Bytes(), []byte(" "))
		var line agent.Line
		if json.Unmarshal(text, &line) != nil || line.Number <= g.lastLine {
			continue
		}
		if at, err := time.Parse(time.RFC3339Nano, string(stamp)); err == nil {
			g.lastStamp = &metav1.Time{Time: at}
		}
		g.take(line)
		switch {
		case line.Error != "":
			return "failed: " + line.Error, nil
		case line.Ended != "" && line.Ended != agent.Replaced:
			return "ended its load (" + string(line.Ended) + ")", nil
		}
	}
	return "", scanner.Err()
}

func (g *generator) take(line agent.Line) {
	g.lastLine = line.Number
	if g.clock.add(g.sink.Now(), line.At) {
		g.sink.Add(&record.GeneratorClock{Generator: g.pod.Name, Offset: g.clock.offset, Uncertainty: g.clock.roundTrip})
	}
	g.sink.Add(&record.GeneratorLine{Generator: g.pod.Name, Line: line})
	g.lock.Lock()
	defer g.lock.Unlock()
	g.answered = max(g.answered, line.Command)
	if line.Hello != nil {
		g.hello = line.Hello
	}
}
