package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// remindAfter is longer than a command takes to reach a pod and be answered.
const remindAfter = 1200 * time.Millisecond

func (g *generator) greet(ctx context.Context, spec load.Spec) error {
	if err := g.await(ctx, func() bool { return g.hello != nil }); err != nil {
		return fmt.Errorf("%w: %w", agentpod.ErrNotStarted, err)
	}
	if g.hello.WireVersion != agent.WireVersion {
		return fmt.Errorf("%w: its agent is of release %s, which this plugin cannot drive", agentpod.ErrNotStarted, g.hello.Version)
	}
	sealed, err := agent.Seal(spec, g.hello.PublicKey)
	g.parts = slices.Collect(slices.Chunk(sealed, specPartBytes))
	return err
}

func (g *generator) send(ctx context.Context, command agent.Command) error {
	if len(g.parts) > 0 {
		command.SpecPart, g.parts = g.parts[0], g.parts[1:]
	}
	text, err := json.Marshal(command)
	if err != nil {
		return err
	}
	if err := g.annotate(ctx, commandAnnotation, string(text)); err != nil {
		return fmt.Errorf("command generator %s: %w", g.pod.Name, err)
	}
	g.lock.Lock()
	g.commanded, g.commandedAt = command.Number, time.Now()
	g.lock.Unlock()
	return g.await(ctx, func() bool { return command.Stop || g.answered >= command.Number })
}

// remind touches the pod for as long as a command has no answer. A kubelet refreshes the volume when
// the pod changes; if it misses that, the command would wait 60 to 90 s for its periodic sync.
func (g *generator) remind(ctx context.Context) {
	for count := 1; kube.Pause(ctx, remindAfter/4); count++ {
		g.lock.Lock()
		overdue := g.gone == "" && g.answered < g.commanded && time.Since(g.commandedAt) >= remindAfter
		g.lock.Unlock()
		if overdue {
			_ = g.annotate(ctx, reminderAnnotation, strconv.Itoa(count)) // The next round tries again.
			kube.Pause(ctx, remindAfter)
		}
	}
}

func (g *generator) annotate(ctx context.Context, key, value string) error {
	patch, err := kube.AnnotationPatch(g.pod.UID, key, value)
	if err != nil {
		return err
	}
	return kube.Persist(ctx, func(ctx context.Context) error {
		_, err := g.cluster.Typed.CoreV1().Pods(g.pod.Namespace).Patch(ctx, g.pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
		return err
	})
}
