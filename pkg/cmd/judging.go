package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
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

// judging gives a command --output and --fail-on, delivers the result of run and exits by its verdict.
// A command that names no more formats has those of a run.
func judging(command *cobra.Command, streams genericiooptions.IOStreams, run judge, moreFormats ...report.Format) *cobra.Command {
	d := delivery{streams: streams}
	if len(moreFormats) == 0 {
		moreFormats = []report.Format{report.Wide, report.HTML, report.JUnit, report.Markdown, report.Prometheus}
		d.metrics.addPush(command)
	}
	for _, format := range append([]report.Format{report.Table, report.JSON, report.YAML}, moreFormats...) {
		d.allowed = append(d.allowed, string(format))
	}
	command.Annotations = map[string]string{formatsAnnotation: strings.Join(d.allowed, ",")}
	d.add(command)
	failOn := newChoice("fail", "warn")
	failOn.add(command, "fail-on", "", "Mildest verdict that exits 1")

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if err := cmp.Or(checkRecordFile(command, args), d.prepare(inputsOf(command, args))); err != nil {
			return err
		}
		result, err := run(ctx, args)
		if err != nil {
			d.writeFiles(refusalOf(err, ctx.Err() != nil)) // Or an earlier run's would pass for this one's.
			return err
		}
		result.FailOnWarn = failOn.value == "warn"
		code := result.ExitCode()
		if result.Interrupted && ctx.Err() != nil {
			code = api.ExitInterrupted
		}
		// Whoever captures the result must still see that there is none, but a log of both streams says it once.
		if result.Verdict == api.Error && !printers.IsTerminal(streams.Out) && (d.printsDocument() || !sameStream(streams.Out, streams.ErrOut)) {
			fmt.Fprintln(streams.ErrOut, "error:", report.Plain(result.Reason))
		}
		if !d.deliver(ctx, result) && code == api.ExitOK {
			code = api.ExitError
		}
		return exitCode(code)
	}
	return command
}

func refusalOf(cause error, interrupted bool) *api.Result {
	result := api.NewResult()
	result.Judge(api.Error, cause.Error())
	result.Interrupted = interrupted
	return result
}

// printRefusal gives a program that reads stdout its one document when a judging command did not run.
func printRefusal(streams genericiooptions.IOStreams, command *cobra.Command, args []string, cause error, interrupted bool) {
	// The command's own parser stops at the first bad flag, which may come before --output.
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	lenient.SetOutput(io.Discard)
	given := lenient.StringArrayP("output", "o", nil, "")
	_ = lenient.Parse(args)

	asked := outputs{allowed: strings.Split(command.Annotations[formatsAnnotation], ",")}
	for _, text := range *given {
		_ = asked.Set(text) // A bad one may be the cause itself.
	}
	if asked.printsDocument() {
		_ = report.Write(streams.Out, asked.printed, refusalOf(cause, interrupted)) // The cause is on stderr already.
	}
}

func sameStream(a, b io.Writer) bool {
	describe := func(writer io.Writer) (info os.FileInfo) {
		if file, ok := writer.(*os.File); ok {
			info, _ = file.Stat()
		}
		return info
	}
	return os.SameFile(describe(a), describe(b))
}
