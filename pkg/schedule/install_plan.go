package schedule

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// check makes the run's own checks now, while there is someone to tell. What they find of the
// workload may have passed by the time of a run, so only what is wrong with the request stops it.
func (in *installation) check(ctx context.Context) (result *api.Result, goOn bool) {
	if in.ServiceAccount != "" { // The caller need not have that account's rights.
		result = in.Describe()
		return result, result.DryRun != nil
	}
	result = in.Run(ctx, run.Env{Console: in.env.Console, DryRun: true}, in.cluster, run.Asked)
	onlyBusy := len(result.Findings) == 1 && result.Has(run.RunInProgress)
	if result.Verdict == api.Pass {
		return result, true
	}
	if in.env.DryRun || result.Interrupted || result.Verdict == api.Error && !onlyBusy {
		return result, false
	}
	in.env.Console.Say("Note: a run now would end as %s. %s", result.Verdict, result.Reason)
	return in.Describe(), true
}

// plan works out the objects and has the server try them, changing nothing.
func (in *installation) plan(ctx context.Context) error {
	v, err := in.Resolve(in.cluster)
	if err != nil {
		return err
	}
	needed := in.installerRights()
	required, optional := in.rights(v)
	if in.ServiceAccount == "" {
		needed = append(needed, required...)
	}
	if lacking := in.cluster.Lacking(ctx, in.Namespace, needed); len(lacking) > 0 {
		finding := in.cluster.AccessFinding(ctx, in.Namespace, lacking)
		if in.ServiceAccount == "" {
			finding.Message += " With --service-account, no Role is made."
		}
		return run.Refuse(finding)
	}
	if err := in.planParts(ctx, required, optional); err != nil {
		return err
	}
	in.pod = in.Runner.pod()
	if err := agentpod.Admit(ctx, in.cluster, in.Namespace, &in.pod); err != nil {
		return err
	}
	if err := in.planHead(ctx); err != nil {
		return err
	}
	for _, object := range append([]kube.Object{in.head(in.pod, in.suspended)}, in.parts...) {
		if object.GetObjectKind().GroupVersionKind().Kind == "RoleBinding" { // The server would look for its Role.
			_, err = present(ctx, in.cluster, object)
		} else {
			err = put(ctx, in.cluster, object, []string{metav1.DryRunAll})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *installation) planParts(ctx context.Context, required, optional []kube.Right) error {
	if in.ServiceAccount == "" {
		held, lacking := grantable(ctx, in.cluster, in.Namespace, optional)
		for _, right := range lacking {
			in.env.Console.Say("Note: you may not %s, so neither may the run, which will say what it left out.", right)
		}
		in.parts = in.identity(append(required, held...))
	}
	if in.Stored != nil {
		return nil
	}
	secret, err := in.secret()
	in.parts = append(in.parts, secret)
	return err
}

func (in *installation) planHead(ctx context.Context) error {
	in.suspended = in.timetable != nil && in.Spec.Suspend
	old, err := present(ctx, in.cluster, in.head(in.pod, false))
	if in.isNew = old == nil; in.isNew {
		return err
	}
	if theirs := old.GetAnnotations()[targetAnnotation]; theirs != in.Workload().TypeName() && in.Stored == nil {
		return fmt.Errorf("the schedule %s is installed for %s; remove it first, or give this validation another name", in.Name, theirs)
	}
	// A stored object says whether it is suspended. A file cannot know that someone has paused it.
	if paused, _, _ := unstructured.NestedBool(old.Object, "spec", "suspend"); paused && in.Stored == nil {
		in.suspended = true
	}
	return nil
}

func (in *installation) show(result *api.Result) *api.Result {
	generator := result.DryRun.Objects
	result.DryRun.Objects = nil
	for _, object := range append([]kube.Object{in.head(in.pod, in.suspended)}, in.parts...) {
		if secret, ok := object.(*corev1.Secret); ok {
			secret.Data, secret.StringData = nil, map[string]string{specKey: "(the validation; not shown)"}
		}
		text, _ := json.Marshal(object) // API objects always encode.
		result.DryRun.Objects = append(result.DryRun.Objects, text)
	}
	result.DryRun.Objects = slices.Concat(result.DryRun.Objects, generator)
	return result
}
