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
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

func newReport(streams genericiooptions.IOStreams) *cobra.Command {
	return judging(&cobra.Command{
		Use:   "report RECORDING",
		Short: "Judge a recorded run again, with no cluster",
		Example: `  # The result that the run printed, with its exit code
  kubectl scale-sentry report run.jsonl

  # The same as JSON
  kubectl scale-sentry report run.jsonl -o json`,
	}, streams, func(_ context.Context, args []string) (*api.Result, error) {
		if len(args) != 1 {
			return nil, errors.New("name one recording, as written by --record, or - for standard input")
		}
		return readRecording(streams.In, args[0])
	})
}

func readRecording(stdin io.Reader, path string) (*api.Result, error) {
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	analysis := analyze.New()
	if err := record.Read(source, analysis.Add); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return analysis.Result(), nil
}
