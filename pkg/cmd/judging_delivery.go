package cmd

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// delivery is everywhere that a result goes.
type delivery struct {
	streams genericiooptions.IOStreams
	outputs
	metrics metricsFlags
}

// prepare refuses now what would otherwise fail after the run.
func (d *delivery) prepare(inputs []string) error {
	for _, file := range d.files {
		if err := file.check(inputs); err != nil {
			return fmt.Errorf("--output %s=%s: %w", file.format, file.path, err)
		}
	}
	return d.metrics.open()
}

// deliver tries every destination, and reports whether all were reached. The files come first,
// since a closed pipe ends the process.
func (d *delivery) deliver(ctx context.Context, result *api.Result) bool {
	delivered := d.writeFiles(result)
	delivered = d.succeeded("--pushgateway", d.metrics.count(ctx, result)) && delivered
	return d.succeeded("print the result", report.Write(d.streams.Out, cmp.Or(d.printed, report.Table), result)) && delivered
}

func (d *delivery) writeFiles(result *api.Result) bool {
	written := true
	for _, file := range d.files {
		written = d.succeeded("--output "+string(file.format), file.write(result)) && written
	}
	return written
}

func (d *delivery) succeeded(what string, err error) bool {
	if err != nil {
		fmt.Fprintf(d.streams.ErrOut, "error: %s: %s\n", what, report.Plain(err.Error()))
	}
	return err == nil
}
