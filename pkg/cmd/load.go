package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

func newLoad(streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "load URL",
		Short: "Load a URL from this machine, with no cluster",
		Long: `Load a URL from this machine, with no cluster.

Requests go out on a schedule that ignores the replies, and latency counts from when each was due.
The load passes if at most 1% of requests fail and the p99 is within --max-p99. By default it is
10 requests a second for 30 s. --rps max sends each request as soon as another ends (a closed loop).`,
		Example: `  # 200 requests a second for 30 s
  kubectl scale-sentry load http://localhost:8080/ --rps 200

  # POST a file, and fail if the p99 is above 250 ms
  kubectl scale-sentry load http://localhost:8080/orders --rps 50 --body @order.json -H 'Content-Type: application/json' --max-p99 250ms

  # Ramp from 100 to 2,000 a second over HTTP/2, trusting a private CA
  kubectl scale-sentry load https://localhost:8443/ --protocol http2 --target-ca ca.pem --pattern ramp --rps 100 --end-rps 2000 --duration 2m

  # Call a gRPC method, found by reflection
  kubectl scale-sentry load http://localhost:50051 --protocol grpc --method shop.Cart/Get --body '{"id": "42"}' --rps 500

  # Rehearse a named plan in 30 s; replay a browser's trace
  kubectl scale-sentry load http://localhost:8080/ --plan BASELINE-SMOKE-5M --time-scale 0.1
  kubectl scale-sentry load http://localhost:8080/ --har checkout.har

  # Find the most that 64 connections can carry
  kubectl scale-sentry load http://localhost:8080/ --rps max --connections 64 --duration 10s`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var flags trafficFlags
	flags.add(command)
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		if len(args) != 1 {
			return nil, errors.New("name one URL, such as http://localhost:8080/")
		}
		if err := refuseClusterFlags(command); err != nil {
			return nil, err
		}
		traffic, err := flags.resolve()
		if err != nil {
			return nil, err
		}
		if target, err := load.ParseURL(args[0]); err == nil && traffic.Spec.Protocol == load.GRPC && target.RequestURI() != "/" {
			return nil, errors.New("a gRPC URL has no path or query; name the method with --method package.Service/Method")
		}
		traffic.Spec.URL, traffic.KeepGoing = args[0], true
		return run.Local(ctx, run.Env{Console: newConsole(streams, true), Record: flags.record}, traffic)
	})
}

// refuseClusterFlags catches the flags of kubectl that look as if they applied to the URL.
func refuseClusterFlags(command *cobra.Command) error {
	for _, flag := range []struct{ name, instead string }{
		{"insecure-skip-tls-verify", "--target-insecure"},
		{"certificate-authority", "--target-ca"},
		{"client-certificate", "--target-cert"},
		{"client-key", "--target-key"},
		{"tls-server-name", "--target-sni"},
		{"request-timeout", "--target-timeout"},
		{"token", "--header 'Authorization: Bearer TOKEN'"},
		{"password", "--header 'Authorization: Basic CREDENTIALS'"},
		{"proxy-url", "the proxy's own URL with --header 'Host: NAME'"},
	} {
		if command.Flags().Changed(flag.name) {
			return fmt.Errorf("--%s is for the Kubernetes API, which load does not use; for the target, pass %s", flag.name, flag.instead)
		}
	}
	return nil
}
