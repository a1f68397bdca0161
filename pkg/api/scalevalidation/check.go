package scalevalidation

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/rpc"
)

// MaxSLA leaves a flat load time to settle within the longest load.
const MaxSLA = load.MaxDuration / 2

const tlsConflict = "insecureSkipVerify and caBundle exclude each other"

// Check finds the impossible values in a validation that has been decoded.
func (v *ScaleValidation) Check() (p Problems) {
	s := v.Spec
	p.checkName("metadata.name", v.Name, validation.IsDNS1123Subdomain)
	if v.Namespace != "" {
		p.checkName("metadata.namespace", v.Namespace, validation.IsDNS1123Label)
	}
	p.checkName("spec.targetRef.name", s.TargetRef.Name, validation.IsDNS1123Subdomain)
	if _, err := runtimeschema.ParseGroupVersion(s.TargetRef.APIVersion); err != nil {
		p.add("spec.targetRef.apiVersion", "must be GROUP/VERSION, such as apps/v1")
	}
	if !s.TrafficOnly && s.Load.Plan == nil && s.SLA.Duration == 0 {
		p.add("spec.sla", "is required and must be above 0, such as 2m, unless trafficOnly is true")
	}
	p.checkSpan("spec.sla", s.SLA, 0, MaxSLA)
	p.checkSpan("spec.maxP99", s.MaxP99, 0, load.MaxDuration)
	p.checkTarget(s.Target)
	if s.SettleTimeout != nil {
		p.checkSpan("spec.settleTimeout", *s.SettleTimeout, 0, load.MaxDuration)
	}
	if s.Load.MaxRPS != nil {
		p.checkRate("spec.load.maxRps", *s.Load.MaxRPS)
	}
	if s.Load.Plan != nil {
		p.checkPlan(s)
	} else {
		p.checkShape(s)
	}
	p.checkRequests(s)
	if least := s.Disruption.MinReplicasForChaos; least != 0 && least < 2 {
		p.add("spec.disruption.minReplicasForChaos", "must be at least 2, so that a pod is left to serve")
	}
	if s.Disruption.InjectPodDeletion {
		p.checkSpan("spec.disruption.triggerDelay", s.Disruption.TriggerDelay, 0, load.MaxDuration)
	}
	_, inSchedule := s.Timetable()
	return append(p, inSchedule...)
}

func (p *Problems) checkName(path, name string, faults func(string) []string) {
	if name == "" {
		p.add(path, "is required")
	} else if len(faults(name)) > 0 {
		p.add(path, "%.*q is not a Kubernetes name; use lower-case letters, digits and -", mostQuoted, name)
	}
}

// checkSpan passes a duration that is absent.
func (p *Problems) checkSpan(path string, span metav1.Duration, least, most time.Duration) {
	if d := span.Duration; d != 0 && (d < least || d > most) {
		p.add(path, "must be between %s and %s, not %s", least, most, d)
	}
}

func (p *Problems) checkTarget(t Target) {
	if port := t.Port; port != nil && port.Type == intstr.Int && t.mode() != AutoDiscoverProbe && len(validation.IsValidPortNum(port.IntValue())) > 0 {
		p.add("spec.target.port", "must be between 1 and 65535, not %d", port.IntVal)
	}
	if _, err := load.ParseURL("http://service" + t.Path()); err != nil {
		p.add("spec.target.customPath", "holds a control character or a stray %%; write %% as %%25")
	}
	if _, err := load.ParseURL("http://" + t.Host); t.Host != "" && (err != nil || strings.ContainsAny(t.Host, "/@?#")) {
		p.add("spec.target.host", "must be a host alone, such as shop.example.com, with no scheme or path")
	}
	p.checkSpan("spec.target.timeout", t.Timeout, 0, load.MaxTimeout)
	if t.Protocol == GRPC && len(t.GRPC.Descriptors) > 0 {
		_, err := rpc.ParseSchema(t.GRPC.Descriptors)
		p.addError("spec.target.grpc.descriptors", err)
	}
	if t.Scheme == "http" && (t.TLS != nil || t.LoadProtocol() == load.HTTP3) {
		p.add("spec.target.scheme", "must be https, or left out, with tls or HTTP3")
	}
	if t.TLS != nil {
		p.checkTLS(*t.TLS)
	}
}

func (p *Problems) checkTLS(t TLS) {
	const path = "spec.target.tls"
	_, badRoots := load.TLS{CA: []byte(t.CABundle.PEM)}.Config()
	switch {
	case t.InsecureSkipVerify && t.CABundle != CABundle{}:
		p.add(path, tlsConflict+"; keep one")
	case t.CABundle.PEM != "" && t.CABundle.ConfigMapRef != KeyRef{}:
		p.add(path+".caBundle", "has both pem and configMapRef; keep one")
	default:
		p.addError(path+".caBundle.pem", badRoots)
	}
	p.checkText(path+".clientCert", t.ClientCert)
	p.checkText(path+".clientKey", t.ClientKey)
	switch pair := t.options(); {
	case t.ClientCert == Text{} && t.ClientKey != Text{}:
		p.add(path+".clientCert", "is required with clientKey")
	case len(pair.Cert) > 0:
		_, err := load.TLS{Cert: pair.Cert, Key: pair.Key}.Config()
		p.addError(path+".clientCert", err)
	}
}

func (p *Problems) checkText(path string, text Text) {
	if text.Value != "" && text.unread() {
		p.add(path, "has both value and secretKeyRef; keep one")
	}
}

func (p *Problems) checkRate(path string, rps float64) {
	if !(rps >= load.MinRPS && rps <= load.MaxRPS) {
		p.add(path, "must be between %g and %d requests a second, not %.10g", load.MinRPS, load.MaxRPS, rps)
	}
}

func (p *Problems) checkShape(s Spec) {
	before, l, shape := len(*p), s.Load, s.Shape()
	switch {
	case l.BaseRPS != nil && l.Calibrate:
		p.add("spec.load.calibrate", "finds the rate that baseRps gives; keep one")
	case l.BaseRPS != nil:
		p.checkRate("spec.load.baseRps", *l.BaseRPS)
	case !shape.Flat():
		p.add("spec.load.baseRps", "is required for the %s pattern, which starts from it", shape.Pattern)
	case !l.Calibrate && !s.TrafficOnly:
		p.add("spec.load.baseRps", "is required; to have a rate found, set spec.load.calibrate: true")
	}
	p.checkSpan("spec.load.duration", l.Duration, 0, load.MaxDuration)
	p.checkSpan("spec.load.warmupDuration", l.WarmupDuration, 0, load.MaxDuration)

	path := "spec.load.profile"
	needs := func(field string, given bool) bool {
		if !given {
			p.add(path+"."+field, "is required for the %s pattern, and must not be 0 or empty", shape.Pattern)
		}
		return given
	}
	switch shape.Pattern {
	case load.Ramp:
		if needs("endRps", shape.EndRPS != 0) {
			p.checkRate(path+".endRps", shape.EndRPS)
		}
		if ramp := l.Profile.RampDuration; ramp.Duration > 0 {
			p.checkSpan(path+".rampDuration", ramp, 0, load.MaxDuration)
			if l.Duration.Duration > 0 && l.Duration != ramp {
				p.add(path+".rampDuration", "differs from spec.load.duration, and a Ramp lasts as long as its load; keep one")
			}
		}
	case load.Step:
		if needs("stepRps", shape.StepRPS != 0) {
			p.checkRate(path+".stepRps", shape.StepRPS)
		}
		needs("stepDuration", shape.StepDuration != 0)
		p.checkSpan(path+".stepDuration", l.Profile.StepDuration, load.MinStep, load.MaxDuration)
	case load.Spike:
		needs("spikes", len(shape.Spikes) > 0)
		// Unless it is given, the load's length follows the spikes.
		path, shape.Duration = path+".spikes", cmp.Or(shape.Duration, load.MaxDuration)
	}
	if len(*p) == before && shape.RPS > 0 {
		shape.Duration = cmp.Or(shape.Duration, min(max(s.SLA.Duration, time.Second), MaxSLA))
		p.addError(path, shape.Validate())
	}
}

func (p *Problems) checkRequests(s Spec) {
	before, l, protocol := len(*p), s.Load, s.Target.LoadProtocol()
	p.addError("spec.load.connections", load.Spec{Protocol: protocol, Connections: l.Connections}.ValidateOptions())
	p.addError("spec.load.concurrency", load.Spec{Protocol: protocol, Concurrency: l.Concurrency}.ValidateOptions())
	p.checkSpan("spec.load.renewAfter", l.RenewAfter, load.MinLifetime, load.MaxDuration)
	p.checkHeaders("spec.load", l.Headers)
	// Each request gets its own copy of the common headers.
	if len(l.Requests) > load.MaxRequests || len(l.Requests)*len(l.Headers) > 100*load.MaxRequests {
		p.add("spec.load.requests", "a mix is limited to %d requests, with 100 common headers", load.MaxRequests)
		return
	}
	for i, request := range l.Requests {
		p.checkRequest(fmt.Sprintf("spec.load.requests[%d]", i), request, protocol)
	}
	if len(*p) > before {
		return
	}
	if requests := s.requests(); len(requests) == 0 {
		p.add("spec.load.requests", "has no request with a weight above 0")
	} else {
		p.addError("spec.load.requests", load.Spec{Protocol: protocol, Requests: requests}.ValidateOptions())
	}
}

func (p *Problems) checkHeaders(parent string, headers []Header) {
	for i, header := range headers {
		path := fmt.Sprintf("%s.headers[%d]", parent, i)
		p.checkText(path, header.Text)
		p.addError(path, header.convert().Validate())
	}
}

func (p *Problems) checkRequest(path string, request Request, protocol load.Protocol) {
	before := len(*p)
	if request.Body != "" && len(request.BinaryBody) > 0 {
		p.add(path, "has both body and binaryBody; keep one")
	}
	if p.checkHeaders(path, request.Headers); len(*p) == before {
		p.addError(path, request.convert().Validate(protocol))
	}
}
