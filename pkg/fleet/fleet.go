package fleet

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// specPartBytes, once in base64, leaves room within the 256 KiB that a pod's annotations may total.
const specPartBytes = 128 << 10

// Fleet is the generators of one run.
type Fleet struct {
	cluster *kube.Cluster
	runID   string
	job     *batchv1.Job
	agents  *agentpod.Agents
	// claimed is set before the Job is created, as a request that fails may still have taken effect.
	claimed       bool
	generators    []*generator
	size, command int
	sink          record.Sink
	// slowestSend is the longest that a command has taken to reach them all.
	slowestSend time.Duration
}

// Plan checks that the generators could run, and creates nothing.
func Plan(ctx context.Context, cluster *kube.Cluster, order Order) (f *Fleet, err error) {
	f = &Fleet{cluster: cluster, runID: order.RunID, job: order.job(), size: max(1, order.Generators)}
	if f.size > 1 {
		spread(f.job, f.size, f.runID)
	}
	f.agents, err = order.Pods.Plan(ctx, cluster, f.job.Namespace, &f.job.Spec.Template)
	return f, err
}

// Job is what Start creates.
func (f *Fleet) Job() *batchv1.Job { return f.job }

func (f *Fleet) jobs() batchclient.JobInterface {
	return f.cluster.Typed.BatchV1().Jobs(f.job.Namespace)
}

// Start returns once every generator waits for a command. Their lines go to sink until following ends.
func (f *Fleet) Start(ctx, following context.Context, spec load.Spec, sink record.Sink, waiting func(reason string)) error {
	f.claimed, f.sink = true, sink
	job, err := f.claim(ctx)
	if err != nil {
		return err
	}
	pods, err := agentpod.WatchPods(following, f.cluster, job)
	if err != nil {
		return err
	}
	ready, err := pods.AwaitReady(ctx, f.size, waiting)
	if err != nil {
		return err
	}
	sink.Add(&record.Fleet{Pods: len(ready), Each: footprint(&ready[0].Spec)})

	ctx, cancel := context.WithTimeout(ctx, agent.IdleLimit)
	defer cancel()
	group, greeting := errgroup.WithContext(ctx)
	for i, pod := range ready {
		g := newGenerator(f.cluster, pod, pods, sink)
		g.share = load.Share{Index: i, Of: len(ready)}
		f.generators = append(f.generators, g)
		go g.follow(following)
		go g.remind(following)
		group.Go(func() error {
			if err := f.agents.Deliver(greeting, f.cluster, pod); err != nil {
				return err
			}
			return g.greet(greeting, specFor(spec, g.share))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// All but the last part of the spec go ahead; that one rides with the first command.
	for slices.ContainsFunc(f.generators, func(g *generator) bool { return len(g.parts) > 1 }) {
		if err := f.Send(ctx, agent.Command{Number: f.Next(), MoreParts: true}); err != nil {
			return err
		}
	}
	return nil
}

// Next returns the number for the next command.
func (f *Fleet) Next() int {
	f.command++
	return f.command
}

// Send returns once every generator has the command, or for Stop, once it is on its way.
func (f *Fleet) Send(ctx context.Context, command agent.Command) error {
	sent := f.sink.Now()
	defer func() { f.slowestSend = max(f.slowestSend, f.sink.Now()-sent) }()
	start := sent + min(leastLead+2*f.slowestSend, mostLead)
	var group errgroup.Group
	for _, g := range f.generators {
		group.Go(func() error { return g.send(ctx, g.commandFor(command, start)) })
	}
	return group.Wait()
}
