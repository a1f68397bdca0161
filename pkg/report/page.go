package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/mitchellh/go-wordwrap"
	"k8s.io/cli-runtime/pkg/printers"
)

const pageWidth, fieldWidth = 80, 10

type style string

const (
	bold   style = "1"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// page is terminal text. Its buffer keeps the first write error for flush.
type page struct {
	out    *bufio.Writer
	colour bool
	// brief leaves out what would not fit one screen.
	brief      bool
	mostTables int
	detail     stageDetail
	// facts and tables keep what was printed, for the formats that lay it out themselves.
	facts  []fact
	tables [][][]string
}

func newPage(w io.Writer) *page {
	return &page{out: bufio.NewWriter(w), colour: printers.AllowsColorOutput(w)}
}

// Plain makes text from a cluster, a server or a file safe for one line of a terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

func (p *page) paint(s style, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// line writes text that is already safe.
func (p *page) line(text string) { _, _ = p.out.WriteString(strings.TrimRight(text, " ") + "\n") }

func (p *page) blank() { p.line("") }

func (p *page) wrapped(prefix, text string) { p.hanging(prefix, len(prefix), text) }

// hanging wraps text behind a prefix that takes up indent columns.
func (p *page) hanging(prefix string, indent int, text string) {
	for line := range strings.SplitSeq(wordwrap.WrapString(Plain(text), uint(pageWidth-indent)), "\n") {
		p.line(prefix + line)
		prefix = strings.Repeat(" ", indent)
	}
}

func (p *page) flush() error { return p.out.Flush() }

func (p *page) field(name, text string) {
	p.facts = append(p.facts, fact{name, text})
	p.wrapped(fmt.Sprintf("%-*s ", fieldWidth-1, name), text)
}

// plainLines is Plain for text whose line breaks matter.
func plainLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i := range lines {
		lines[i] = Plain(lines[i])
	}
	return strings.Join(lines, "\n")
}
