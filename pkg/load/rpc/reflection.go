package rpc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/h2"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// From grpc/reflection/v1/reflection.proto. v1alpha has the same messages.
const (
	reflectionV1      = "grpc.reflection.v1.ServerReflection"
	reflectionV1Alpha = "grpc.reflection.v1alpha.ServerReflection"
	reflectionMethod  = "ServerReflectionInfo"

	askFileByName   protowire.Number = 3
	askFileBySymbol protowire.Number = 4
	askServices     protowire.Number = 7
	answerFiles     protowire.Number = 4
	answerServices  protowire.Number = 6
)

const (
	maxAnswerBytes = 16 << 20
	maxQuestions   = 1000
)

// Sender sends one call and returns its outcome.
type Sender func(call wire.Request, judge h2.Judge) wire.Outcome

// reflector asks each question on a stream of its own, which makes it a unary call.
type reflector struct {
	base    wire.Request
	send    Sender
	service string
	answer  []byte
	set     descriptorpb.FileDescriptorSet
	// known are the names of the files that have come or been asked for.
	known map[string]bool
}

// Reflect asks the server for the definitions of the services that requests call, with the metadata
// of base. It returns no schema and no failure if they call none.
func Reflect(requests []load.Request, base wire.Request, send Sender) (*Schema, wire.Outcome) {
	r := &reflector{base: base, send: send, service: reflectionV1, known: map[string]bool{}}
	asked := map[string]bool{}
	for _, request := range requests {
		service, _, named := request.GRPCMethod()
		if !named || asked[service] {
			continue
		}
		asked[service] = true
		if found, outcome := r.fetch(askFileBySymbol, service); outcome.Failed() {
			return nil, outcome
		} else if !found {
			return nil, r.noSuchService(service)
		}
	}
	if outcome := r.fetchImports(); outcome.Failed() || len(asked) == 0 {
		return nil, outcome
	}
	// Servers often cannot supply imports that hold only options, which no message needs.
	schema, err := newSchema(&r.set, true)
	if err != nil {
		return nil, wire.Malformed(err)
	}
	return schema, wire.Outcome{}
}

// fetchImports is for servers that answer with one file at a time.
func (r *reflector) fetchImports() wire.Outcome {
	for i := 0; i < len(r.set.File); i++ {
		for _, name := range r.set.File[i].GetDependency() {
			if r.known[name] {
				continue
			}
			if len(r.known) > maxQuestions {
				return wire.Malformed(fmt.Errorf("reflection names more than the limit of %d files; pass --grpc-descriptors", maxQuestions))
			}
			if _, outcome := r.fetch(askFileByName, name); outcome.Failed() {
				return outcome
			}
			r.known[name] = true
		}
	}
	return wire.Outcome{}
}

func (r *reflector) fetch(question protowire.Number, subject string) (found bool, outcome wire.Outcome) {
	files, outcome := r.ask(question, subject, answerFiles)
	for _, encoded := range files {
		file := &descriptorpb.FileDescriptorProto{}
		if err := proto.Unmarshal(encoded, file); err != nil {
			return false, wire.Malformed(fmt.Errorf("reflection gave a bad descriptor: %w", err))
		}
		if !r.known[file.GetName()] {
			r.known[file.GetName()] = true
			r.set.File = append(r.set.File, file)
		}
	}
	return len(files) > 0, outcome
}

// ask returns the entries of the list that the answer holds in its field want.
func (r *reflector) ask(question protowire.Number, subject string, want protowire.Number) ([][]byte, wire.Outcome) {
	outcome := r.send(call(r.base, r.service, reflectionMethod, textField(question, subject)), r)
	absent := outcome.Class == load.GRPCStatus && codes.Code(outcome.Code) == codes.Unimplemented
	switch {
	case absent && r.service == reflectionV1:
		r.service = reflectionV1Alpha
		return r.ask(question, subject, want)
	case absent:
		outcome.Err = errors.New("the server offers no reflection; pass --grpc-descriptors, and " + makeDescriptors)
	case outcome.Class == load.GRPCStatus:
		outcome.Err = fmt.Errorf("reflection was refused with %w", outcome.Err)
	}
	return bytesFields(slices.Concat(bytesFields(r.answer, want)...), 1), outcome
}

func (r *reflector) noSuchService(service string) wire.Outcome {
	entries, _ := r.ask(askServices, "*", answerServices)
	var offered []string
	for _, entry := range entries {
		offered = append(offered, string(slices.Concat(bytesFields(entry, 1)...)))
	}
	outcome := failure(codes.NotFound)
	outcome.Err = fmt.Errorf("the server has no service %s; it has: %s", service, listed(offered))
	return outcome
}

// Keep implements h2.Judge.
func (r *reflector) Keep() int { return maxAnswerBytes }

// Outcome implements h2.Judge.
func (r *reflector) Outcome(_ int, reply *wire.Reply, body []byte) wire.Outcome {
	message, outcome := unary(reply, body)
	r.answer = bytes.Clone(message)
	return outcome
}
