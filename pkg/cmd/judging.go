package cmd

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// formatsAnnotation marks a judging command, and lists its formats.
const formatsAnnotation = "formats"

// exitCode ends a command whose result has been printed.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// judge is the work of a judging command. An error means that it has no result to show.
type judge func(ctx context.Context, args []string) (*api.Result, error)

// judging gives a command --output and --fail-on, prints the result of run and exits by its verdict.
func judging(command *cobra.Command, streams genericiooptions.IOStreams, run judge, moreFormats ...report.Format) *cobra.Command {
	var formats []string
	for _, format := range append([]report.Format{report.Table, report.JSON, report.YAML}, moreFormats...) {
		formats = append(formats, string(format))
	}
	command.Annotations = map[string]string{formatsAnnotation: strings.Join(formats, ",")}
	output := newChoice(formats...)
	failOn := newChoice("fail", "warn")
	output.add(command, "output", "o", "Format of the result")
	failOn.add(command, "fail-on", "", "Mildest verdict that exits 1")

	command.RunE = func(command *cobra.Command, args []string) error {
		result, err := run(command.Context(), args)
		if err != nil {
			return err
		}
		result.FailOnWarn = failOn.value == "warn"
		code := result.ExitCode()
		if result.Interrupted && command.Context().Err() != nil {
			code = api.ExitInterrupted
		}
		if result.Verdict == api.Error && !printers.IsTerminal(streams.Out) {
			// Whoever captures the result must still see that there is none.
			fmt.Fprintln(streams.ErrOut, "error:", report.Plain(result.Reason))
		}
		if err := report.Write(streams.Out, report.Format(output.value), result); err != nil {
			fmt.Fprintln(streams.ErrOut, "error: print the result:", err)
			code = api.ExitError
		}
		return exitCode(code)
	}
	return command
}

// printRefusal gives a program that reads stdout its one document when a judging command did not run.
func printRefusal(streams genericiooptions.IOStreams, command *cobra.Command, args []string, cause error, interrupted bool) {
	// The command's own parser stops at the first bad flag, which may come before --output.
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	lenient.SetOutput(io.Discard)
	output := lenient.StringP("output", "o", string(report.Table), "")
	_ = lenient.Parse(args)

	format := strings.ToLower(*output)
	if format == string(report.Table) || format == "" || !slices.Contains(strings.Split(command.Annotations[formatsAnnotation], ","), format) {
		return
	}
	result := api.NewResult()
	result.Judge(api.Error, cause.Error())
	result.Interrupted = interrupted
	_ = report.Write(streams.Out, report.Format(format), result) // The cause is on stderr already.
}
