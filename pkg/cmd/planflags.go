package cmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

// planFlags choose a plan and bring to it what it needs.
type planFlags struct {
	command                     *cobra.Command
	catalog                     catalogFlag
	identifier, personas, har   string
	originCA, originFingerprint string
	adapt, keepCredentials      bool
	knee, timeScale, rateScale  float64

	// files is what the flags' files held. A pipe can be read only once.
	files *scalevalidation.Plan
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

// planOverride is an override of a field of spec.load.plan.
type planOverride struct {
	flag, field string
	apply       func()
}

func (f *planFlags) overrides(p *scalevalidation.Plan) []planOverride {
	return []planOverride{
		{"plan", "identifier", func() { p.Identifier = f.identifier }},
		{"catalog", "catalog", func() { p.Catalog = f.files.Catalog }},
		{"adapt", "adapt", func() { p.Adapt = f.adapt }},
		{"time-scale", "timeScale", func() { p.TimeScale = &f.timeScale }},
		{"rate-scale", "rateScale", func() { p.RateScale = &f.rateScale }},
		{"knee", "kneeRps", func() { p.KneeRPS = &f.knee }},
		{"origin-ca", "originCa", func() { p.OriginCA, p.OriginFingerprint = f.files.OriginCA, "" }},
		{"origin-fingerprint", "originFingerprint", func() { p.OriginCA, p.OriginFingerprint = "", f.originFingerprint }},
		{"personas", "personas", func() { p.Personas = f.files.Personas }},
		{"har", "personas", func() { p.Personas = f.files.Personas }},
		{"har-keep-credentials", "harKeepCredentials", func() { p.HARKeepCredentials = f.keepCredentials }},
	}
}

// over lays the flags over a manifest's plan, which may be nil. It is nil if neither asks for one.
func (f *planFlags) over(base *scalevalidation.Plan) (*scalevalidation.Plan, error) {
	if err := f.refuseIgnored(base); err != nil || base == nil && f.given("plan har") == "" {
		return nil, err
	}
	if err := f.readFiles(); err != nil {
		return nil, err
	}
	p := cmp.Or(base, &scalevalidation.Plan{})
	for _, each := range f.overrides(p) {
		if f.given(each.flag) != "" {
			each.apply()
		}
	}
	return p, nil
}

func (f *planFlags) refuseIgnored(base *scalevalidation.Plan) error {
	const shape = "rps warmup pattern mix kill-pod kill-after recalibrate max-rps "
	named := f.given("plan") != "" || base.Named()
	traced := f.given("har") != "" || base != nil && !named
	cast := f.given("har personas") != "" || base != nil && len(base.Personas) > 0
	for _, rule := range []struct {
		applies bool
		flags   string
		why     string
	}{
		{!named, "catalog adapt time-scale knee personas origin-ca origin-fingerprint", "needs --plan"},
		{!named && !traced, "rate-scale", "needs --plan or --har"},
		{!cast, "har-keep-credentials", "needs --har or --personas"},
		{named, shape + "duration protocol renew renew-after target-session-reuse", "cannot go with a plan, which stands for one exact load; see --time-scale, --rate-scale and --adapt"},
		{traced, shape + "personas", "cannot go with a HAR trace, which is the load"},
		{cast, "method body", "cannot go with a HAR trace or personas, which give the requests"},
		{f.originCA != "", "origin-fingerprint", "cannot go with --origin-ca; choose one"},
	} {
		if flag := f.given(rule.flags); rule.applies && flag != "" {
			return fmt.Errorf("%s %s", flag, rule.why)
		}
	}
	return nil
}

func (f *planFlags) readFiles() (err error) {
	if f.files != nil {
		return nil
	}
	files, reader := &scalevalidation.Plan{}, personaReader{keepCredentials: f.keepCredentials, notes: f.command.ErrOrStderr()}
	if f.given("har") != "" {
		files.Personas, err = reader.readTrace(f.har)
	} else if f.given("personas") != "" {
		files.Personas, err = reader.read(f.personas)
	}
	if err != nil {
		return err
	}
	if f.catalog.path != "" {
		catalog, err := f.catalog.read()
		if err != nil {
			return err
		}
		files.Catalog, _ = json.Marshal(catalog) // It came from JSON.
	}
	pem, err := readTextFlag("--origin-ca", f.originCA)
	if files.OriginCA = string(pem); err == nil {
		f.files = files
	}
	return err
}

// resolve is the order of the flags alone, or nil. A trace by itself takes its protocol and length from l.
func (f *planFlags) resolve(l *loadFlags) (*plan.Order, error) {
	p, err := f.over(nil)
	order, problems := p.Order(load.Protocol(l.protocol.value), l.shape.given.Duration)
	if len(problems) == 0 {
		return order, err
	}
	flag := f.given("har plan")
	for _, each := range f.overrides(p) {
		if problems[0].Path == scalevalidation.PlanPath+"."+each.field {
			flag = "--" + each.flag
		}
	}
	return nil, fmt.Errorf("%s: %s", flag, problems[0].Message)
}
