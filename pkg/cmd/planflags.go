package cmd

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

const maxScale = 1000

// planFlags choose a plan and bring to it what it needs.
type planFlags struct {
	command                     *cobra.Command
	catalog                     catalogFlag
	identifier, personas, har   string
	originCA, originFingerprint string
	adapt, keepCredentials      bool
	knee, timeScale, rateScale  float64
	// resolved is kept because a pipe can be read only once.
	resolved *plan.Order
}

func (f *planFlags) add(command *cobra.Command) {
	f.command = command
	f.catalog.add(command)
	flags := command.Flags()
	flags.StringVar(&f.identifier, "plan", "", "Run the plan with this `identifier`, in place of --rps, --duration and --pattern")
	_ = command.RegisterFlagCompletionFunc("plan", f.catalog.complete) // The flag exists.
	flags.BoolVar(&f.adapt, "adapt", false, "Plan: run its shape on the protocols, decrypt state and personas that there are")
	flags.Float64Var(&f.timeScale, "time-scale", 1, "Plan: rehearse with every phase's length multiplied by this `factor`")
	flags.Float64Var(&f.rateScale, "rate-scale", 1, "Plan: rehearse with every number of agents multiplied by this `factor`")
	flags.Float64Var(&f.knee, "knee", 0, "Plan: the target's capacity as a `rate` (default: the knee last stored on the workload)")
	flags.StringVar(&f.personas, "personas", "", "Plan: YAML or JSON `file` of the personas that agents act as")
	flags.StringVar(&f.originCA, "origin-ca", "", "Plan: PEM `file` of the CA of the server's own certificate, to tell whether a firewall opens TLS")
	flags.StringVar(&f.originFingerprint, "origin-fingerprint", "", "Plan: the `SHA-256` of the server's own certificate, for the same")
	flags.StringVar(&f.har, "har", "", "Replay the requests of this HAR `file` against the target: once, or as --plan says")
	flags.BoolVar(&f.keepCredentials, "har-keep-credentials", false, "Send the cookies and credentials that a HAR file recorded")
}

// given returns the first of the flags that was passed, or "".
func (f *planFlags) given(names string) string {
	for name := range strings.FieldsSeq(names) {
		if f.command.Flags().Changed(name) {
			return "--" + name
		}
	}
	return ""
}

// checkPortable refuses the files that a run in the cluster could not read.
func (f *planFlags) checkPortable() error {
	if flag := f.given("catalog personas har origin-ca"); flag != "" {
		return fmt.Errorf("a run in the cluster cannot read the file of %s; it takes built-in plans, and --origin-fingerprint", flag)
	}
	if f.given("plan") != "" && f.given("sla") != "" {
		return errors.New("a plan that runs in the cluster is judged on its traffic alone, so it cannot go with --sla")
	}
	return nil
}

// check refuses the flags that would be ignored.
func (f *planFlags) check() error {
	const shape = "rps warmup pattern mix kill-pod kill-after recalibrate max-rps "
	named, traced := f.given("plan") != "", f.given("har") != ""
	for _, rule := range []struct {
		applies bool
		flags   string
		why     string
	}{
		{!named, "catalog adapt time-scale knee personas origin-ca origin-fingerprint", "needs --plan"},
		{!named && !traced, "rate-scale", "needs --plan or --har"},
		{!traced && f.personas == "", "har-keep-credentials", "needs --har or --personas"},
		{named, shape + "duration protocol renew renew-after target-session-reuse", "cannot go with --plan, which stands for one exact load; see --time-scale, --rate-scale and --adapt"},
		{traced, shape + "personas", "cannot go with --har, whose trace is the load"},
		{traced || f.personas != "", "method body", "cannot go with --har or --personas, which give the requests"},
		{f.originCA != "", "origin-fingerprint", "cannot go with --origin-ca; choose one"},
	} {
		if flag := f.given(rule.flags); rule.applies && flag != "" {
			return fmt.Errorf("%s %s", flag, rule.why)
		}
	}
	switch {
	case !(f.timeScale > 0 && f.timeScale <= maxScale && f.rateScale > 0 && f.rateScale <= maxScale):
		return fmt.Errorf("--time-scale and --rate-scale must be above 0 and at most %d", maxScale)
	case f.given("knee") != "" && !(f.knee >= load.MinRPS && f.knee <= load.MaxRPS):
		return fmt.Errorf("--knee must be between %g and %d requests a second, not %g", load.MinRPS, load.MaxRPS, f.knee)
	}
	return nil
}

// resolve returns nil if no plan or trace was asked for. A trace by itself takes its protocol and length from l.
func (f *planFlags) resolve(l *loadFlags) (order *plan.Order, err error) {
	if err := f.check(); err != nil || f.resolved != nil || f.given("plan har") == "" {
		return f.resolved, err
	}
	reader := personaReader{keepCredentials: f.keepCredentials, notes: f.command.ErrOrStderr()}
	protocol := load.Protocol(l.protocol.value)
	var personas []plan.Persona
	if f.given("har") != "" {
		personas, err = reader.readTrace(f.har)
	} else if f.given("personas") != "" {
		personas, err = reader.read(f.personas)
	}
	switch {
	case err != nil:
		return nil, err
	case protocol == load.GRPC:
		return nil, errors.New("a HAR trace is HTTP, so it cannot go with --protocol grpc")
	case f.given("plan") == "":
		order = plan.Replay(personas[0], protocol, l.shape.given.Duration)
	default:
		if order, err = f.order(); err != nil {
			return nil, err
		}
	}
	order.Personas, order.Adapt, order.KneeRPS, order.TimeScale, order.RateScale = personas, f.adapt, f.knee, f.timeScale, f.rateScale
	if order.Origin, err = f.origin(); err == nil {
		f.resolved = order
	}
	return f.resolved, err
}

func (f *planFlags) order() (*plan.Order, error) {
	catalog, err := f.catalog.read()
	if err != nil {
		return nil, err
	}
	order, err := catalog.Order(f.identifier)
	if err == nil && f.knee != 0 && !order.NeedsKnee {
		return nil, fmt.Errorf("--knee is for a plan that is relative to capacity, which %s is not", order.Plan.Identifier)
	}
	return order, err
}

func (f *planFlags) origin() (origin plan.Origin, err error) {
	if f.originFingerprint != "" {
		// As openssl and browsers print it, with or without a label.
		text := strings.ToLower(f.originFingerprint[strings.LastIndex(f.originFingerprint, "=")+1:])
		origin.Fingerprint, err = hex.DecodeString(strings.NewReplacer("sha256:", "", ":", "", " ", "").Replace(text))
		if err != nil || len(origin.Fingerprint) != sha256.Size {
			return origin, errors.New("--origin-fingerprint must be 64 hexadecimal digits, as from: openssl x509 -in cert.pem -noout -fingerprint -sha256")
		}
	}
	pem, err := readTextFlag("--origin-ca", f.originCA)
	if pem == nil {
		return origin, err
	}
	if origin.CA = x509.NewCertPool(); !origin.CA.AppendCertsFromPEM(pem) {
		return origin, fmt.Errorf("--origin-ca %s: the file holds no PEM certificate", f.originCA)
	}
	return origin, nil
}
