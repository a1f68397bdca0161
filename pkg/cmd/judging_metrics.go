package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/metrics"
)

// metricsFlags say where a command's runs are counted.
type metricsFlags struct {
	pushTo, serveAt string

	gateway *metrics.Gateway
	server  *metrics.Server
}

func (f *metricsFlags) addPush(command *cobra.Command) {
	command.Flags().StringVar(&f.pushTo, "pushgateway", "", "Add each run to the metrics in the Prometheus Pushgateway at this `URL`")
}

func (f *metricsFlags) addServe(command *cobra.Command) {
	command.Flags().StringVar(&f.serveAt, "metrics-address", "", "Serve Prometheus metrics at /metrics on this `address`, such as localhost:8080")
}

func (f *metricsFlags) open() (err error) {
	if f.pushTo != "" {
		if f.gateway, err = metrics.NewGateway(f.pushTo); err != nil {
			return fmt.Errorf("--pushgateway: %w", err)
		}
	}
	if f.serveAt != "" {
		if f.server, err = metrics.Serve(f.serveAt); err != nil {
			return fmt.Errorf("--metrics-address: %w", err)
		}
	}
	return nil
}

func (f *metricsFlags) count(ctx context.Context, result *api.Result) error {
	if f.server != nil {
		f.server.Add(result)
	}
	if f.gateway == nil {
		return nil
	}
	// An interrupted run counts too. The push has a time limit of its own.
	return f.gateway.Push(context.WithoutCancel(ctx), result)
}

func (f *metricsFlags) close() {
	if f.server != nil {
		_ = f.server.Close() // The process is about to end.
	}
}
