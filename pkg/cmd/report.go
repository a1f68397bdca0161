package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

func newReport(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "report RECORDING | job/NAME | cronjob/NAME",
		Short: "Judge a recorded run again, or fetch the result of a run in the cluster",
		Example: `  # The result that the run printed, with its exit code
  kubectl scale-sentry report run.jsonl

  # A page to hand on, and test results for a CI server
  kubectl scale-sentry report run.jsonl -o html=report.html -o junit=junit.xml

  # The latest scheduled run of the validation billing, and its recording
  kubectl scale-sentry report cronjob/billing -n shop --record run.jsonl`,
	}
	keep := command.Flags().String("record", "", "Write the recording of a run in the cluster to this `file`")
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		if len(args) != 1 {
			return nil, errors.New("name one recording, as written by --record, or - for standard input")
		}
		if fetch, name := fetcherFor(args[0]); fetch != nil {
			return fetchReport(ctx, factory, fetch, name, *keep)
		}
		if *keep != "" {
			return nil, errors.New("--record is for job/NAME and cronjob/NAME")
		}
		return readFile(streams.In, args[0], judgeRecording)
	})
}

// readFile names the file in any error. Its path may be - for standard input.
func readFile(stdin io.Reader, path string, read func(io.Reader) (*api.Result, error)) (*api.Result, error) {
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	result, err := read(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

func judgeRecording(source io.Reader) (*api.Result, error) {
	analysis := analyze.New()
	if err := record.Read(source, analysis.Add); err != nil {
		return nil, err
	}
	return analysis.Result(), nil
}
