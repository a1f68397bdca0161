package agent

import (
	"bytes"
	"context"
	"crypto/hpke"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/version"
)

const (
	commandPoll = 50 * time.Millisecond
	// heartbeat keeps an idle agent's log moving, so that its reader can take silence for a dead connection.
	heartbeat = time.Second
)

// pod is the agent's state between commands.
type pod struct {
	log       *Log
	key       hpke.PrivateKey
	sealed    []byte
	generator *Generator
	command   Command
	// repeated is the line from which the log was last repeated.
	repeated int64
	// While a command is being carried out, finished delivers its end and cancel brings that about.
	finished chan error
	cancel   context.CancelCauseFunc
}

// Serve obeys the commands that appear in commandFile and prints lines to out. It returns when it is
// told to stop, when a load ends by itself, and when no command comes, so that it never outlives its use.
func Serve(ctx context.Context, commandFile string, out io.Writer) error {
	key, err := newKey()
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(out)
	// A line that cannot be written shows as a missing number.
	p := &pod{key: key, log: NewLog(time.Now(), func(line Line) { _ = encoder.Encode(line) })}
	p.log.print(Line{Hello: &Hello{WireVersion: WireVersion, Version: version.String(), PublicKey: key.PublicKey().Bytes()}})
	if err := p.serve(ctx, commandFile); err != nil {
		p.log.print(Line{Command: p.command.Number, Error: err.Error()})
		return err
	}
	return nil
}

func (p *pod) serve(ctx context.Context, commandFile string) error {
	poll, beat := time.NewTicker(commandPoll), time.NewTicker(heartbeat)
	var seen []byte
	for idleSince := time.Now(); ; {
		select {
		case <-ctx.Done():
			return p.end(Terminated)
		case err := <-p.finished:
			if p.finished = nil; err != nil || p.command.Shape != nil {
				return err
			}
			idleSince = time.Now()
		case <-beat.C:
			p.repeatIfAsked(commandFile + RepeatSuffix)
			if p.finished != nil {
				p.beatIfQuiet()
				continue
			}
			if time.Since(idleSince) > IdleLimit {
				return fmt.Errorf("no command came within %s", IdleLimit)
			}
			p.log.print(Line{Command: p.command.Number})
		case <-poll.C:
			// The kubelet swaps the file whole, but a read can fall into the swap: the next poll has it.
			content, err := os.ReadFile(commandFile)
			if err != nil || len(content) == 0 || bytes.Equal(content, seen) {
				continue
			}
			seen, idleSince = content, time.Now()
			var command Command
			if err := json.Unmarshal(content, &command); err != nil {
				return errors.Join(fmt.Errorf("read the command: %w", err), p.end(Terminated))
			}
			if command.Stop {
				return p.end(Stopped)
			}
			if err := p.begin(ctx, command); err != nil {
				return err
			}
		}
	}
}

func (p *pod) repeatIfAsked(file string) {
	content, _ := os.ReadFile(file) // It is empty or absent until a line has been lost.
	if from, err := strconv.ParseInt(string(content), 10, 64); err == nil && from != p.repeated {
		p.repeated = from
		p.log.repeat(from)
	}
}

// beatIfQuiet covers the loads that report less often than the heartbeat.
func (p *pod) beatIfQuiet() {
	if shape := p.command.Shape; shape != nil && shape.Program != nil && shape.Program.ReportEvery() > heartbeat {
		p.log.beat()
	}
}

func (p *pod) begin(ctx context.Context, command Command) error {
	if err := p.end(Replaced); err != nil {
		return err
	}
	p.command = command
	p.sealed = append(p.sealed, command.SpecPart...)
	p.log.print(Line{Command: command.Number})
	if command.MoreParts {
		return nil
	}
	if p.generator == nil {
		spec, err := unseal(p.sealed, p.key)
		if err != nil {
			return err
		}
		if p.generator, err = NewGenerator(spec, p.log); err != nil {
			return err
		}
		p.generator.throttled, p.sealed = throttledTime, nil
	}
	ctx, p.cancel = context.WithCancelCause(ctx)
	finished := make(chan error, 1)
	p.finished = finished
	go func() { finished <- p.generator.Do(ctx, command) }()
	return nil
}

// end waits for the requests in flight of the command that is running, if one is.
func (p *pod) end(why Ending) error {
	if p.finished == nil {
		return nil
	}
	p.cancel(why)
	err := <-p.finished
	p.finished = nil
	return err
}
