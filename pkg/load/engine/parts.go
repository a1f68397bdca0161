package engine

import (
	"errors"
	"slices"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
)

// parts counts the requests of a program by phase and lane.
type parts struct {
	lanes          int
	slo, lateAfter time.Duration
	all            []part
	// touched are those with news in the open interval. Only they hold a histogram.
	touched []*part
	spare   []*hdrhistogram.Histogram
}

type part struct {
	load.Part
	latency *hdrhistogram.Histogram
}

func newParts(program *load.Program) *parts {
	lanes := len(program.Lanes)
	return &parts{lanes: lanes, slo: program.SLO, lateAfter: max(load.LateAfter, program.SLO/4), all: make([]part, lanes*len(program.Phases))}
}

func (p *parts) touch(arrival pace.Arrival) *part {
	own := &p.all[int(arrival.Phase)*p.lanes+int(arrival.Lane)]
	if own.latency == nil {
		if len(p.spare) == 0 {
			p.spare = append(p.spare, load.NewHistogram())
		}
		own.Phase, own.Lane, own.latency = int(arrival.Phase), int(arrival.Lane), p.spare[0]
		p.spare, p.touched = slices.Delete(p.spare, 0, 1), append(p.touched, own)
	}
	return own
}

func (p *parts) ended(f *flight, failed bool, now time.Duration) {
	own := p.touch(f.Arrival)
	if failed {
		own.Failed++
	} else {
		own.Succeeded++
	}
	if failed || now-f.started > p.slo {
		own.Missed++
	}
	if f.lateness > p.lateAfter {
		own.Late++
	}
	record(own.latency, now-f.Due)
}

func (p *parts) unsent(arrival pace.Arrival, cause load.LimitCause) {
	own := p.touch(arrival)
	if own.Unsent++; cause == load.LimitCPU {
		own.Late++
	}
}

func (p *parts) cut() (news []load.Part, failure error) {
	for _, own := range p.touched {
		var err error
		own.Latency, err = load.EncodeHistogram(own.latency)
		news, failure = append(news, own.Part), errors.Join(failure, err)
		own.latency.Reset()
		p.spare, own.latency = append(p.spare, own.latency), nil
	}
	p.touched = p.touched[:0]
	return news, failure
}
