package load

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestShapeRefusals(t *testing.T) {
	const s = time.Second
	spikes := func(windows ...SpikeWindow) Shape {
		return Shape{Pattern: Spike, RPS: 10, Duration: 10 * s, Spikes: windows}
	}
	assert.NoError(t, spikes(SpikeWindow{0, 5 * s, 11}, SpikeWindow{5 * s, 5 * s, 12}).Validate())
	for want, shape := range map[string]Shape{
		"the duration must be":     {Pattern: Constant, RPS: 1},
		"the warm-up must be":      {Pattern: Constant, RPS: 1, Duration: s, Warmup: -s},
		"not NaN":                  {Pattern: Constant, RPS: math.NaN(), Duration: s},
		"not 2000000":              {Pattern: Constant, RPS: 2e6, Duration: s},
		"unknown pattern":          {Pattern: "Wave", RPS: 1, Duration: s},
		"a closed loop has no":     {Pattern: Ramp, ClosedLoop: true, Duration: s},
		"the end of a Ramp":        {Pattern: Ramp, RPS: 1, Duration: s},
		"each Step must last":      {Pattern: Step, RPS: 1, StepRPS: 1, Duration: s},
		"the last Step":            {Pattern: Step, RPS: 1, StepRPS: 1000, StepDuration: s, Duration: time.Hour},
		"at least one spike":       spikes(),
		"before spike 1 ends":      spikes(SpikeWindow{0, 2 * s, 20}, SpikeWindow{s, s, 20}),
		"ends after the load's":    spikes(SpikeWindow{s, math.MaxInt64, 20}),
		"above the base rate of 1": spikes(SpikeWindow{0, s, 10}),
	} {
		assert.ErrorContains(t, shape.Validate(), want)
	}
}

func TestSpecRefusalsQuoteNoSecret(t *testing.T) {
	const url = "http://ann:secret@shop.test/?secret"
	for want, spec := range map[string]Spec{
		"must start with http://": {URL: "shop.test/secret", Protocol: HTTP1},
		"start with http:// or":   {URL: "127.0.0.1:8080", Protocol: HTTP1},
		"is not valid":            {URL: "http://shop.test/secret%", Protocol: HTTP1},
		"has no host":             {URL: "http:///secret", Protocol: HTTP1},
		"between 1 and 65535":     {URL: "http://shop.test:99999", Protocol: HTTP1},
		"unknown protocol":        {URL: url},
		"needs an https://":       {URL: url, Protocol: HTTP3},
		"which has no TLS":        {URL: url, Protocol: HTTP1, TLS: TLS{ServerName: "shop.test"}},
		"must be host:port":       {URL: url, Protocol: HTTP1, Address: "shop.test"},
		"number of connections":   {URL: url, Protocol: HTTP1, Connections: -1},
		"request 2: ":             {URL: url, Protocol: HTTP1, Requests: []Request{{}, {Path: "/secret\r\nA: b"}}},
		"not an HTTP method":      {URL: url, Protocol: HTTP1, Requests: []Request{{Method: "GET /"}}},
		"limit of 16 MiB":         {URL: url, Protocol: HTTP1, Requests: []Request{{Body: make([]byte, MaxBodyBytes+1)}}},
	} {
		if err := spec.Validate(); assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "secret")
		}
	}
}
