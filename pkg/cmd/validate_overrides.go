package cmd

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
)

// override is what one flag does to a manifest.
type override struct {
	flag  string
	apply func()
}

// applyTo lays the flags that were given over a manifest's spec.
func (f *validateFlags) applyTo(s *scalevalidation.Spec) (err error) {
	flags := f.command.Flags()
	for _, each := range f.overrides(s) {
		if flags.Changed(each.flag) {
			each.apply()
		}
	}
	hadPlan := s.Load.Plan != nil
	if s.Load.Plan, err = f.traffic.plan.over(s.Load.Plan); err != nil {
		return err
	}
	if f.traffic.plan.given("plan har") != "" {
		s.YieldToPlan()
		s.TrafficOnly = s.TrafficOnly || !hadPlan && f.planAlone()
	}
	switch {
	case flags.Changed("rps") && !(*s.Load.BaseRPS > 0):
		return fmt.Errorf("--rps must be a number above 0, not %q", f.traffic.load.shape.rps)
	case !s.Disruption.InjectPodDeletion && (flags.Changed("kill-after") || flags.Changed("kill-min-replicas")):
		return errKillNeeded
	}
	for _, text := range f.traffic.load.shape.spikes {
		spike, err := parseSpike(text)
		if err != nil {
			return fmt.Errorf("--spike %q: %w", text, err)
		}
		s.Load.Profile.Spikes = append(s.Load.Profile.Spikes, scalevalidation.Spike{At: span(spike.At), Duration: span(spike.Duration), RPS: spike.RPS})
	}
	return f.applyMaterial(s)
}

// manifestFlags names every flag that has a field in a manifest.
func (f *validateFlags) manifestFlags() []string {
	names := append(materialFlags(), "method")
	for _, each := range f.overrides(&scalevalidation.Spec{}) {
		names = append(names, each.flag)
	}
	for _, each := range f.traffic.plan.overrides(nil) {
		names = append(names, each.flag)
	}
	return names
}

func span(d time.Duration) metav1.Duration { return metav1.Duration{Duration: d} }

func tlsOf(s *scalevalidation.Spec) *scalevalidation.TLS {
	s.Target.TLS = cmp.Or(s.Target.TLS, &scalevalidation.TLS{})
	return s.Target.TLS
}

// overrides has every flag with a field in the manifest, except those of applyMaterial and of a plan. A flag also
// clears the fields that it contradicts.
func (f *validateFlags) overrides(s *scalevalidation.Spec) []override {
	l, shape, to := &f.traffic.load, f.traffic.load.shape.given, f.destination.resolve()
	target, load, profile := &s.Target, &s.Load, &s.Load.Profile
	return []override{
		{"sla", func() { s.SLA, s.TrafficOnly = span(f.given.SLA), false }},
		{"traffic-only", func() { s.TrafficOnly = f.trafficOnly }},
		{"max-p99", func() { s.MaxP99 = span(f.traffic.maxP99) }},
		{"keep-going", func() { s.KeepGoing = f.given.KeepGoing }},
		{"settle-timeout", func() { s.SettleTimeout = new(span(f.given.SettleTimeout)) }},
		{"schedule", func() { s.Schedule = f.schedule }},
		{"time-zone", func() { s.TimeZone = f.timeZone }},

		{"path", func() { target.Mode, target.CustomPath = scalevalidation.CustomPath, to.Path }},
		{"from-probe", func() {
			if to.FromProbe {
				target.Mode = scalevalidation.AutoDiscoverProbe
			} else if target.Mode == scalevalidation.AutoDiscoverProbe {
				target.Mode = ""
			}
		}},
		{"port", func() { target.Port = new(intstr.Parse(to.Port.Port)) }},
		{"service", func() { target.Service = to.Port.Service }},
		{"host", func() { target.Host = to.Host }},
		{"network-path", func() { target.NetworkPath = string(to.NetworkPath) }},
		{"scheme", func() {
			if target.Scheme = to.Scheme; to.Scheme == "http" {
				target.TLS = nil
			}
		}},
		{"protocol", func() { target.Protocol = strings.ToUpper(l.protocol.value) }},
		{"target-timeout", func() { target.Timeout = span(l.timeout) }},
		{"grpc-service", func() { target.GRPC.Service = l.healthService }},
		{"target-sni", func() { tlsOf(s).ServerName = l.serverName }},
		{"target-insecure", func() {
			if l.insecure {
				tlsOf(s).CABundle = scalevalidation.CABundle{}
			}
			if target.TLS != nil {
				target.TLS.InsecureSkipVerify = l.insecure
			}
		}},

		{"rps", func() {
			rps, _ := strconv.ParseFloat(l.shape.rps, 64) // applyTo refuses the 0 that a failure gives.
			load.BaseRPS, load.Calibrate = &rps, false
		}},
		{"max-rps", func() { load.MaxRPS = &f.given.MaxRPS }},
		{"recalibrate", func() { load.Recalibrate = f.given.Recalibrate }},
		{"generators", func() { load.Generators = f.given.Generators }},
		{"duration", func() { load.Duration, profile.RampDuration = span(shape.Duration), span(0) }},
		{"warmup", func() { load.WarmupDuration = span(shape.Warmup) }},
		{"connections", func() { load.Connections = l.connections }},
		{"concurrency", func() { load.Concurrency = l.concurrency }},
		{"renew", func() { load.Renew = l.renewal.value }},
		{"renew-after", func() { load.RenewAfter = span(l.lifetime) }},
		{"target-session-reuse", func() { load.TLSSessionReuse = &l.sessionReuse }},
		{"pattern", func() { profile.Pattern = l.shape.pattern.value }},
		{"seed", func() { profile.Seed = &shape.Seed }},
		{"end-rps", func() { profile.EndRPS = shape.EndRPS }},
		{"step-rps", func() { profile.StepRPS = shape.StepRPS }},
		{"step-duration", func() { profile.StepDuration = span(shape.StepDuration) }},
		{"spike", func() { profile.Spikes = nil }},

		{"kill-pod", func() { s.Disruption.InjectPodDeletion = f.disruption.kill }},
		{"kill-after", func() { s.Disruption.TriggerDelay = span(f.disruption.given.After) }},
		{"kill-min-replicas", func() { s.Disruption.MinReplicasForChaos = f.disruption.given.MinReplicas }},
	}
}
