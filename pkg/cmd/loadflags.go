package cmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/rpc"
)

// loadFlags are the flags that validate and load share: what is sent, how, and when.
type loadFlags struct {
	command  *cobra.Command
	shape    shapeFlags
	requests requestFlags

	protocol, renewal        *choice
	timeout, lifetime        time.Duration
	connections, concurrency int

	ca, cert, key, serverName string
	insecure, sessionReuse    bool

	healthService, descriptors string
}

func (f *loadFlags) add(command *cobra.Command) {
	f.command = command
	f.shape.add(command)
	f.requests.add(command)
	flags := command.Flags()

	f.protocol = newChoice(string(load.HTTP1), string(load.HTTP2), string(load.GRPC), string(load.HTTP3))
	f.protocol.add(command, "protocol", "", "What to speak to the target")
	flags.DurationVar(&f.timeout, "target-timeout", load.DefaultTimeout, "How long a request may take, connecting included")
	flags.IntVar(&f.connections, "connections", 0, "Use exactly this many connections (default: as many as the rate needs)")
	flags.IntVar(&f.concurrency, "concurrency", 0, "Most requests in flight at once (default: as many as the rate needs)")
	f.renewal = newChoice(string(load.RenewStaggered), string(load.RenewNever), string(load.RenewPerRequest))
	f.renewal.add(command, "renew", "", "When connections are replaced, so that new pods get traffic")
	flags.DurationVar(&f.lifetime, "renew-after", load.DefaultLifetime, "Mean life of a connection under --renew staggered")

	flags.StringVar(&f.ca, "target-ca", "", "PEM `file` of the CAs to trust for the target, in place of the system's")
	flags.BoolVar(&f.insecure, "target-insecure", false, "Do not verify the target's certificate")
	flags.StringVar(&f.serverName, "target-sni", "", "TLS server `name` to send and verify (default: the Host header, or the URL's host)")
	flags.StringVar(&f.cert, "target-cert", "", "PEM `file` of a client certificate to show the target")
	flags.StringVar(&f.key, "target-key", "", "PEM `file` of that certificate's key (default: the same file)")
	flags.BoolVar(&f.sessionReuse, "target-session-reuse", true, "Resume TLS sessions on new connections")

	flags.StringVar(&f.healthService, "grpc-service", "", "Service `name` that the gRPC health check asks about (default: the whole server)")
	flags.StringVar(&f.descriptors, "grpc-descriptors", "", "Descriptor set `file` that defines a gRPC --method (default: ask the server by reflection)")
}

// resolve reads the files that the flags name. It leaves the URL empty, and the rate and duration
// zero unless they were given, so the caller validates both results once it has filled them in.
func (f *loadFlags) resolve() (load.Spec, load.Shape, error) {
	shape, err := f.shape.resolve(f.command.Flags())
	if err != nil {
		return load.Spec{}, load.Shape{}, err
	}
	spec, err := f.resolveSpec()
	return spec, shape, err
}

func (f *loadFlags) resolveSpec() (spec load.Spec, err error) {
	spec = load.Spec{
		Protocol: load.Protocol(f.protocol.value), Timeout: f.timeout,
		Connections: f.connections, Concurrency: f.concurrency,
		Renewal: load.Renewal(f.renewal.value), Lifetime: f.lifetime,
		TLS:  load.TLS{Insecure: f.insecure, ServerName: f.serverName, NoSessionReuse: !f.sessionReuse},
		GRPC: load.GRPCOptions{HealthService: f.healthService},
	}
	switch {
	case f.timeout <= 0:
		return spec, fmt.Errorf("--target-timeout must be above 0, not %s", f.timeout)
	case f.lifetime <= 0:
		return spec, fmt.Errorf("--renew-after must be above 0, not %s; to keep connections, pass --renew never", f.lifetime)
	case f.command.Flags().Changed("renew-after") && spec.Renewal != load.RenewStaggered:
		return spec, errors.New("--renew-after applies only to --renew staggered")
	case f.key != "" && f.cert == "":
		return spec, errors.New("--target-key needs --target-cert")
	case spec.Protocol != load.GRPC && (f.healthService != "" || f.descriptors != ""):
		return spec, errors.New("--grpc-service and --grpc-descriptors need --protocol grpc")
	case f.healthService != "" && f.requests.method != "":
		return spec, errors.New("--grpc-service is for the health check, which --method replaces")
	}
	if err := f.readFiles(&spec); err != nil {
		return spec, err
	}
	if spec.Requests, err = f.requests.resolve(spec.Protocol); err != nil {
		return spec, err
	}
	return spec, spec.ValidateOptions()
}

func (f *loadFlags) readFiles(spec *load.Spec) (err error) {
	if spec.TLS.CA, err = readTextFlag("--target-ca", f.ca); err != nil {
		return err
	}
	if _, err := (load.TLS{CA: spec.TLS.CA}).Config(); err != nil {
		return fmt.Errorf("--target-ca %s: %w", f.ca, err)
	}
	if spec.TLS.Cert, err = readTextFlag("--target-cert", f.cert); err != nil {
		return err
	}
	if spec.TLS.Key = spec.TLS.Cert; f.key != "" {
		if spec.TLS.Key, err = readTextFlag("--target-key", f.key); err != nil {
			return err
		}
	}
	if _, err := (load.TLS{Cert: spec.TLS.Cert, Key: spec.TLS.Key}).Config(); err != nil {
		return fmt.Errorf("--target-cert %s: %w", f.cert, err)
	}
	if f.descriptors == "" {
		return nil
	}
	if spec.GRPC.Descriptors, err = readFlagFile("--grpc-descriptors", f.descriptors); err != nil {
		return err
	}
	if _, err := rpc.ParseSchema(spec.GRPC.Descriptors); err != nil {
		return fmt.Errorf("--grpc-descriptors %s: %w", f.descriptors, err)
	}
	return nil
}
