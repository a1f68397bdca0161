package report

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// plainStatusEvery is how often a log that is not a terminal gets a line while nothing changes.
const plainStatusEvery = 10 * time.Second

// Progress shows a run as it goes: one line that is redrawn on a terminal, plain lines elsewhere.
type Progress struct {
	lock sync.Mutex
	out  io.Writer
	// width is nil unless out is a terminal.
	width func() int
	// last is the status that was shown last, and drawn says that it is on the cursor's line.
	last  api.Status
	drawn bool
}

// NewProgress writes to out.
func NewProgress(out io.Writer) *Progress {
	p := &Progress{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.width = func() int {
			width, _, _ := term.GetSize(int(file.Fd()))
			return cmp.Or(width, pageWidth)
		}
	}
	return p
}

// Say prints a line that stays.
func (p *Progress) Say(format string, args ...any) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.erase()
	fmt.Fprintln(p.out, Plain(fmt.Sprintf(format, args...)))
}

// Show replaces the status; nil takes it away.
func (p *Progress) Show(status *api.Status) {
	p.lock.Lock()
	defer p.lock.Unlock()
	switch {
	case status == nil:
		p.erase()
	case p.width != nil:
		// A line that wrapped could not be redrawn.
		line := []rune(statusLine(status))
		if len(line) >= p.width() {
			line = []rune(strings.ReplaceAll(string(line), "  ", " "))
		}
		fmt.Fprint(p.out, "\r"+string(line[:min(len(line), p.width()-1)])+"\x1b[K")
		p.drawn = true
	case p.isNews(status):
		fmt.Fprintln(p.out, statusLine(status))
		p.last = *status
	}
}

func (p *Progress) isNews(status *api.Status) bool {
	last := p.last
	every := max(plainStatusEvery, status.Elapsed/100) // A soak of days must not flood a CI log.
	return status.Phase != last.Phase || status.Ready != last.Ready || status.Replicas != last.Replicas ||
		status.Blind != last.Blind || (status.Elapsed-last.Elapsed).Abs() >= every
}

func (p *Progress) erase() {
	if p.drawn {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}

func statusLine(status *api.Status) string {
	head := fmt.Sprintf("%s %s", status.Phase, status.Elapsed.Truncate(time.Second))
	switch {
	case status.Of > 0:
		head += fmt.Sprintf(" (%s left)", max(0, status.Of-status.Elapsed.Truncate(time.Second)).Round(time.Second))
	case status.SLALeft > 0:
		head += fmt.Sprintf(" (SLA in %s)", status.SLALeft.Round(time.Second))
	case status.SLALeft < 0:
		head += " (past the SLA)"
	}
	if status.Blind {
		return Plain(head + "  the cluster is out of reach; trying again")
	}
	parts := []string{head, fmt.Sprintf("%.0f/s", status.RPS)}
	if status.P99 > 0 { // The warm-up has none.
		parts = append(parts, "p99 "+latency(float64(status.P99)/float64(time.Millisecond)))
	}
	if parts = append(parts, fmt.Sprintf("%d failed", status.Failed)); status.NoLoad {
		parts = parts[:1]
	}
	if status.Metric != "" {
		parts = append(parts, status.Metric)
	}
	if status.Replicas > 0 {
		parts = append(parts, fmt.Sprintf("%d/%d Ready", status.Ready, status.Replicas))
	}
	return Plain(strings.Join(parts, "  "))
}
