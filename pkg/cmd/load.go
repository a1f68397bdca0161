package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

func newLoad(streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "load URL",
		Short: "Load a URL from this machine, with no cluster",
		Example: `  # 200 requests a second for 30 s
  kubectl scale-sentry load http://localhost:8080/ --rps 200`,
	}
	var flags trafficFlags
	flags.add(command)
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		if len(args) != 1 {
			return nil, errors.New("name one URL, such as http://localhost:8080/")
		}
		traffic, err := flags.resolve()
		if err != nil {
			return nil, err
		}
		traffic.Spec.URL, traffic.KeepGoing = args[0], true
		return run.Local(ctx, run.Env{Console: newConsole(streams, true), Record: flags.record}, traffic)
	})
}
