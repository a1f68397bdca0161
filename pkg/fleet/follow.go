package fleet

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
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
	share load.Share

	// These belong to follow.
	lines     sequence
	lastStamp *metav1.Time
	clock     clock

	lock     sync.Mutex
	hello    *agent.Hello
	answered int
	gone     string
	// commanded is the number of the latest command, which was sent at commandedAt.
	commanded   int
	commandedAt time.Time
	// offset is that of clock.
	offset time.Duration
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
			if farewell := g.take(g.lines.giveUp()); farewell != "" {
				fate = farewell
			}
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
func (g *generator) read(following context.Context) (farewell string, err error) {
	ctx, cancel := context.WithCancel(following)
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
		if json.Unmarshal(text, &line) != nil {
			continue
		}
		if at, err := time.Parse(time.RFC3339Nano, string(stamp)); err == nil {
			g.lastStamp = &metav1.Time{Time: at}
		}
		due, repeatFrom := g.lines.add(g.sink.Now(), line)
		if repeatFrom > 0 {
			// If the request fails, the hole stays and the analysis reports it.
			go func() { _ = g.annotate(following, repeatAnnotation, strconv.FormatInt(repeatFrom, 10)) }()
		}
		if farewell := g.take(due); farewell != "" {
			return farewell, nil
		}
	}
	return "", scanner.Err()
}

// take returns a farewell if the agent's last line is among these.
func (g *generator) take(lines []agent.Line) (farewell string) {
	for _, line := range lines {
		switch g.record(line); {
		case line.Error != "":
			farewell = "failed: " + line.Error
		case line.Ended != "" && line.Ended != agent.Replaced:
			farewell = "ended its load (" + string(line.Ended) + ")"
		}
	}
	return farewell
}

func (g *generator) record(line agent.Line) {
	if g.clock.add(g.sink.Now(), line.At) {
		g.sink.Add(&record.GeneratorClock{Generator: g.pod.Name, Offset: g.clock.offset, Uncertainty: g.clock.roundTrip})
	}
	g.sink.Add(&record.GeneratorLine{Generator: g.pod.Name, Line: line})
	g.lock.Lock()
	defer g.lock.Unlock()
	g.answered, g.offset = max(g.answered, line.Command), g.clock.offset
	if line.Hello != nil {
		g.hello = line.Hello
	}
}
