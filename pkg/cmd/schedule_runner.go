package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
)

func (in *validationInput) addServiceAccount() {
	in.command.Flags().StringVar(&in.serviceAccount, "service-account", "", "Run in the cluster under this service `account`, in place of a new one with a Role")
}

// leaveToCluster hands each validation to a Job or a CronJob.
func (in *validationInput) leaveToCluster(ctx context.Context, args []string, start func(context.Context, run.Env, *kube.Cluster, schedule.Runner) *api.Result) (*api.Result, error) {
	switch {
	case in.pods.options.Image == "" && in.dryRun.value != run.DryRunClient:
		return nil, errors.New("a run in the cluster needs --image, with the plugin in it; build one with `make image`")
	case in.traffic.record != "":
		return nil, errors.New("a run in the cluster keeps its recording there; fetch it afterwards with: kubectl scale-sentry report job/NAME --record FILE")
	}
	in.alwaysManifest = true
	return in.each(ctx, args, func(ctx context.Context, env run.Env, cluster *kube.Cluster, m run.Manifest) (*api.Result, error) {
		flags, err := in.flagsForPod(m)
		if err != nil {
			return nil, err
		}
		return start(ctx, env, cluster, schedule.Runner{Manifest: m, Flags: flags, ServiceAccount: in.serviceAccount}), nil
	})
}

// flagsForPod repeats the flags that the pod cannot learn otherwise. A manifest travels with its overrides
// in it, but a stored object is read afresh for each run.
func (in *validationInput) flagsForPod(m run.Manifest) (args []string, err error) {
	theirs := newScheduleExecute(in.factory, genericiooptions.IOStreams{ErrOut: io.Discard}).Flags()
	inManifest := in.manifestFlags()
	in.command.Flags().Visit(func(flag *pflag.Flag) {
		private := slices.Contains(materialFlags(), flag.Name) || flag.Name == "path" && strings.Contains(flag.Value.String(), "?")
		switch {
		case theirs.Lookup(flag.Name) == nil, slices.Contains([]string{"filename", "kustomize", "recursive", "output", "yes"}, flag.Name):
		case m.Stored == nil && slices.Contains(inManifest, flag.Name):
		case flag.Name == "pushgateway" && strings.ContainsAny(flag.Value.String(), "@?"):
			err = errors.New("--pushgateway has credentials or a query, which cannot go into a pod's arguments")
		case private:
			err = fmt.Errorf("--%s may be secret or name a file, so it cannot go into a pod's arguments; put it in the ScaleValidation, where a header can refer to a Secret", flag.Name)
		default:
			args = append(args, spell(flag)...)
		}
	})
	return args, err
}

func spell(flag *pflag.Flag) (args []string) {
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	} else if flag.Value.Type() == "stringToString" {
		values = []string{strings.Trim(values[0], "[]")}
	}
	for _, value := range values {
		args = append(args, "--"+flag.Name+"="+value)
	}
	return args
}

// newScheduleExecute is what our Jobs run. Installed CronJobs hold its flags, so none may change.
func newScheduleExecute(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{Use: "execute", Short: "Make the one run of a Job", Hidden: true}
	in := newValidationInput(command, factory, streams)
	in.addSchedule()
	execution := schedule.Execution{Console: in.console}
	command.Flags().StringVar(&execution.Job, "job", "", "This pod's Job")
	jobUID := command.Flags().String("job-uid", "", "Its UID")
	command.Flags().StringVar(&execution.CronJob, "cronjob", "", "Its CronJob, if it has one")
	return judging(command, streams, func(ctx context.Context, args []string) (result *api.Result, err error) {
		if execution.Cluster, err = in.connect(); err != nil {
			return nil, err
		}
		execution.JobUID = types.UID(*jobUID)
		execution.Read = func(ctx context.Context) ([]run.Manifest, error) { return in.read(ctx, args) }
		switch result, err = execution.Execute(ctx); {
		case result == nil:
			return nil, exitCode(api.ExitOK)
		case err != nil:
			in.console.Say("Note: %v", err)
		}
		return result, nil
	})
}
