package cmd

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// console is the terminal, or the log, that a run talks to.
type console struct {
	*report.Progress
	streams genericiooptions.IOStreams
	yes     bool
}

func newConsole(streams genericiooptions.IOStreams, yes bool) *console {
	return &console{report.NewProgress(streams.ErrOut), streams, yes}
}

// interactive reports whether there is someone to ask.
func (c *console) interactive() bool {
	file, ok := c.streams.In.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Confirm asks only where someone can answer.
func (c *console) Confirm(ctx context.Context, question string) error {
	if c.yes || !c.interactive() {
		return nil
	}
	fmt.Fprintf(c.streams.ErrOut, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.streams.In).ReadString('\n') // No answer is a no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case said := <-answer:
		if said != "y" && said != "yes" {
			return run.ErrDeclined
		}
		return nil
	}
}
