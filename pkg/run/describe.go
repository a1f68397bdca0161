package run

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// routeOf is the part of a valid spec that may be shown and recorded.
func routeOf(spec load.Spec) *record.Route {
	route := &record.Route{
		URL: redact(spec.URL), Protocol: spec.Protocol, Timeout: cmp.Or(spec.Timeout, load.DefaultTimeout), KeepsConnections: spec.Renewal == load.RenewNever,
	}
	if spec.Renewal != load.RenewNever && spec.Renewal != load.RenewPerRequest {
		route.LongestConnection = cmp.Or(spec.Lifetime, load.DefaultLifetime) * 3 / 2
	}
	return route
}

// redact drops a URL's credentials and the values in its query, where tokens often are.
func redact(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	var names []string
	for parameter := range strings.SplitSeq(parsed.RawQuery, "&") {
		if name, _, named := strings.Cut(parameter, "="); named {
			names = append(names, name+"=***")
		} else if parameter != "" {
			names = append(names, "***")
		}
	}
	parsed.User, parsed.Fragment, parsed.RawQuery = nil, "", strings.Join(names, "&")
	return parsed.String()
}

func describeShape(shape load.Shape, untilSettled bool) string {
	text := fmt.Sprintf("%g requests/s", shape.RPS)
	switch {
	case shape.ClosedLoop:
		text = "as many requests as are answered (closed loop)"
	case shape.Program != nil:
		text = fmt.Sprintf("up to %.0f requests/s", max(1, shape.PeakRPS()))
	case shape.Pattern == load.Ramp:
		text = fmt.Sprintf("a Ramp from %g to %g requests/s", shape.RPS, shape.EndRPS)
	case !shape.Flat():
		text = fmt.Sprintf("a %s pattern from %g up to %g requests/s", shape.Pattern, shape.RPS, shape.PeakRPS())
	case shape.Pattern == load.Poisson:
		text += " (Poisson)"
	}
	if untilSettled {
		text += fmt.Sprintf(" until the scale-up has settled, for at most %s", shape.Duration)
	} else if shape.Hold > 0 {
		text += fmt.Sprintf(" for %s (or longer, until the deleted pod has gone)", shape.Duration-shape.Hold)
	} else {
		text += fmt.Sprintf(" for %s", shape.Duration)
	}
	if shape.Warmup > 0 {
		text += fmt.Sprintf(" after a warm-up of %s", shape.Warmup)
	}
	return text
}
