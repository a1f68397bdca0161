package cmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/compare"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// mostResultBytes bounds a result in JSON. One with 5,000 new pods is under 4 MiB.
const mostResultBytes = 64 << 20

func newCompare(streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "compare A B",
		Short: "Show two runs side by side, and fail if B is worse than A",
		Long: `Show two runs side by side, and fail if B is worse than the baseline A.

Each is a recording, or a result written by -o json. Every limit is printed. It allows for
--tolerance, for the timing of the HPA and for the number of samples. Targets may differ; runs
with different plans or loads are Inconclusive.

Exit codes: 0 no regression, 1 a regression, 2 Error, 3 Inconclusive.`,
		Example: `  # Has this release made anything worse?
  kubectl scale-sentry compare baseline.jsonl run.jsonl

  # For a pull request, with tighter limits
  kubectl scale-sentry compare main.json branch.json --tolerance 10 -o markdown`,
	}
	tolerance := command.Flags().Float64("tolerance", 25, "`percent` by which a figure may get worse, beyond what chance explains")
	return judging(command, streams, func(_ context.Context, args []string) (*api.Result, error) {
		switch {
		case len(args) != 2:
			return nil, errors.New("name two runs, the baseline first: recordings, or results written by -o json")
		case !(*tolerance >= 0 && *tolerance <= 1000):
			return nil, fmt.Errorf("--tolerance must be from 0 to 1000 percent, not %g", *tolerance)
		}
		var sides [2]compare.Side
		for i, path := range args {
			result, err := readFile(streams.In, path, readRun)
			if err != nil {
				return nil, err
			}
			sides[i] = compare.Side{Source: path, Result: result}
		}
		return compare.Runs(sides[0], sides[1], *tolerance/100), nil
	}, report.JUnit, report.Markdown, report.HTML)
}

// readRun takes a recording, or the result of one run.
func readRun(source io.Reader) (*api.Result, error) {
	var head bytes.Buffer
	isRecording := record.Begins(io.TeeReader(source, &head))
	if source = io.MultiReader(&head, source); isRecording {
		return judgeRecording(source)
	}
	var result api.Result
	switch err := json.NewDecoder(record.Text(io.LimitReader(source, mostResultBytes))).Decode(&result); {
	case err != nil:
		return nil, fmt.Errorf("neither a recording nor a result written by -o json: %w", err)
	case result.FormatVersion > api.FormatVersion:
		return nil, fmt.Errorf("it has format %d and this build reads up to %d: upgrade kubectl scale-sentry", result.FormatVersion, api.FormatVersion)
	case len(result.Results) > 0:
		return nil, fmt.Errorf("it holds %d runs: name the recording of one", len(result.Results))
	case result.Run == nil || result.Verdict == "":
		return nil, errors.New("neither a recording nor the result of a validate, load or chaos run")
	}
	return &result, nil
}
