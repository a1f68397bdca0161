package rpc

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// From grpc/health/v1/health.proto.
const (
	healthService = "grpc.health.v1.Health"
	healthMethod  = "Check"
	healthPath    = "/" + healthService + "/" + healthMethod
	healthSubject = 1
	healthStatus  = 1
	serving       = 1
	// healthReplySize is ample for a reply that has one small field.
	healthReplySize = 64
)

var errNotServing = errors.New("the health check was answered, but not with SERVING")

// Mix is the calls of a load. It judges their replies for package h2.
type Mix struct{ Calls []wire.Request }

// NewMix encodes the requests of spec. Each takes its authority and metadata from its entry in bases.
// schema may be nil if none names a method.
func NewMix(spec load.Spec, bases []wire.Request, schema *Schema) (*Mix, error) {
	mix := &Mix{}
	for i, request := range spec.Requests {
		service, method, named := request.GRPCMethod()
		var message []byte
		if named {
			var err error
			if message, err = schema.encode(service, method, request.Body); err != nil {
				return nil, err
			}
		} else if service, method = healthService, healthMethod; spec.GRPC.HealthService != "" {
			message = textField(healthSubject, spec.GRPC.HealthService)
		}
		mix.Calls = append(mix.Calls, call(bases[i], service, method, message))
	}
	return mix, nil
}

// Keep implements h2.Judge.
func (m *Mix) Keep() int { return healthReplySize }

// Outcome implements h2.Judge.
func (m *Mix) Outcome(request int, reply *wire.Reply, body []byte) wire.Outcome {
	message, outcome := unary(reply, body)
	if outcome.Class == "" && m.Calls[request].Path == healthPath && numberField(message, healthStatus) != serving {
		return wire.Outcome{Class: load.NotServing, Err: errNotServing}
	}
	return outcome
}

func (s *Schema) encode(service, method string, text []byte) ([]byte, error) {
	descriptor, err := s.method(service, method)
	if err != nil {
		return nil, err
	}
	message := dynamicpb.NewMessage(descriptor.Input())
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	if err := (protojson.UnmarshalOptions{Resolver: dynamicpb.NewTypes(s.files)}).Unmarshal(text, message); err != nil {
		return nil, misfit(descriptor.Input(), err)
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(message)
}

// misfit keeps the place and the field that protojson names, but not the value, which may be a secret.
func misfit(input protoreflect.MessageDescriptor, err error) error {
	safe := regexp.MustCompile(`\(line \d+:\d+\)(: (unknown field "\w*"|invalid value for \w+ field \w+))?`)
	fields := input.Fields()
	return fmt.Errorf("the message does not fit %s %s; its fields are: %s", input.FullName(), safe.FindString(err.Error()),
		names(fields.Len(), fields.Get))
}
