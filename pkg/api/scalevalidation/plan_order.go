package scalevalidation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/har"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

// PlanPath begins the path of each problem of a plan.
const PlanPath = "spec.load.plan"

const maxScale = 1000

// Order is what the plan asks for, or nil if there is none or it has problems. A trace by itself
// takes its protocol and its length from the rest of the load.
func (source *Plan) Order(protocol load.Protocol, duration time.Duration) (order *plan.Order, p Problems) {
	if source == nil {
		return nil, nil
	}
	personas := source.personas(&p)
	switch {
	case protocol == load.GRPC:
		p.add(PlanPath, "a plan or a trace is HTTP, so it cannot go with gRPC")
	case source.Named():
		order = source.fromCatalog(&p)
	case len(p) > 0:
	case len(personas) == 1 && personas[0].Offsets != nil:
		order = plan.Replay(personas[0], protocol, duration)
	default:
		p.add(PlanPath+".identifier", "is required, unless the one persona is a trace to replay")
	}
	source.checkOptions(&p)
	ca, err := plan.ParseCA(source.OriginCA)
	p.addError(PlanPath+".originCa", err)
	fingerprint, err := plan.ParseFingerprint(source.OriginFingerprint)
	if p.addError(PlanPath+".originFingerprint", err); len(p) > 0 {
		return nil, p
	}
	order.Personas, order.Adapt, order.Origin = personas, source.Adapt, plan.Origin{CA: ca, Fingerprint: fingerprint}
	order.KneeRPS, order.TimeScale, order.RateScale = ptr.Deref(source.KneeRPS, 0), ptr.Deref(source.TimeScale, 1), ptr.Deref(source.RateScale, 1)
	return order, nil
}

func (source *Plan) fromCatalog(p *Problems) *plan.Order {
	catalog, err := plan.BuiltIn()
	if source.Catalog != nil {
		catalog, err = plan.Parse(source.Catalog)
	}
	if err != nil {
		for problem := range strings.SplitSeq(err.Error(), "\n") {
			p.add(PlanPath+".catalog", "%s", problem)
		}
		return nil
	}
	order, err := catalog.Order(source.Identifier)
	if p.addError(PlanPath+".identifier", err); err == nil && source.KneeRPS != nil && !order.NeedsKnee {
		p.add(PlanPath+".kneeRps", "is for a plan that is relative to capacity, which %s is not", order.Plan.Identifier)
	}
	return order
}

func (source *Plan) checkOptions(p *Problems) {
	checkScale := func(field string, scale *float64) {
		if scale != nil && !(*scale > 0 && *scale <= maxScale) {
			p.add(PlanPath+field, "must be above 0 and at most %d, not %g", maxScale, *scale)
		}
	}
	checkScale(".timeScale", source.TimeScale)
	checkScale(".rateScale", source.RateScale)
	if source.KneeRPS != nil {
		p.checkRate(PlanPath+".kneeRps", *source.KneeRPS)
	}
	if source.OriginCA != "" && source.OriginFingerprint != "" {
		p.add(PlanPath+".originFingerprint", "says what the origin's CA does too; keep one")
	}
	if !source.Named() && (source.Catalog != nil || source.Adapt || source.TimeScale != nil || source.KneeRPS != nil || source.OriginCA+source.OriginFingerprint != "") {
		p.add(PlanPath+".identifier", "is required with catalog, adapt, timeScale, kneeRps, originCa and originFingerprint")
	}
}

func (source *Plan) personas(p *Problems) (personas []plan.Persona) {
	for i, each := range source.Personas {
		path, before := fmt.Sprintf("%s.personas[%d]", PlanPath, i), len(*p)
		persona := plan.Persona{Name: each.Name, Kind: plan.Kind(each.Kind)}
		switch p.checkText(path+".har", each.HAR); {
		case (each.HAR == Text{}) == (len(each.Requests) == 0):
			p.add(path, "needs either requests or har")
		case slices.ContainsFunc(each.Requests, func(request Request) bool { return request.Weight != nil }):
			p.add(path+".requests", "have no weight: a cycle sends them all")
		case each.HAR.unread(): // One request stands in, so that the rest can be checked.
			persona.Requests, persona.Offsets = []load.Request{{}}, []time.Duration{0}
		case each.HAR.Value != "":
			trace, err := har.Read(strings.NewReader(each.HAR.Value), source.HARKeepCredentials)
			if p.addError(path+".har", err); err == nil {
				persona.Requests, persona.Offsets = trace.Requests, trace.Offsets
			}
		}
		for j, request := range each.Requests {
			p.checkRequest(fmt.Sprintf("%s.requests[%d]", path, j), request, load.HTTP1)
			persona.Requests = append(persona.Requests, request.convert())
		}
		if personas = append(personas, persona); len(*p) == before {
			p.addError(path, plan.CheckNewest(personas))
		}
		if p.full() {
			break
		}
	}
	return personas
}
