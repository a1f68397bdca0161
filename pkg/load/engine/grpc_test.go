package engine

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

const unaryCall = "grpc.testing.TestService/UnaryCall"

// sizer answers with as many bytes as it is asked for, if the call has its message and metadata.
type sizer struct {
	grpc_testing.UnimplementedTestServiceServer
}

func (sizer) UnaryCall(ctx context.Context, request *grpc_testing.SimpleRequest) (*grpc_testing.SimpleResponse, error) {
	if string(request.GetPayload().GetBody()) != "hi" || len(metadata.ValueFromIncomingContext(ctx, "x-tag")) != 1 {
		return nil, status.Error(codes.InvalidArgument, "secret")
	}
	return &grpc_testing.SimpleResponse{Payload: &grpc_testing.Payload{Body: make([]byte, request.GetResponseSize())}}, nil
}

func serveSizer(t *testing.T, reflect func(*grpc.Server)) load.Spec {
	spec := servers.Start(t, servers.Kind{Protocol: load.GRPC}, nil, servers.Options{Register: func(server *grpc.Server, _ *health.Server) {
		grpc_testing.RegisterTestServiceServer(server, sizer{})
		reflect(server)
	}}).Spec
	spec.Requests = []load.Request{
		{Method: unaryCall, Body: []byte(`{"responseSize": 100000, "payload": {"body": "aGk="}}`), Headers: []load.Header{{Name: "X-Tag", Value: "a"}}},
		{},
	}
	return spec
}

func TestHealthOfANamedService(t *testing.T) {
	t.Parallel()
	spec := servers.Start(t, servers.Kind{Protocol: load.GRPC}, nil, servers.Options{Register: func(_ *grpc.Server, checks *health.Server) {
		checks.SetServingStatus("up", grpc_health_v1.HealthCheckResponse_SERVING)
		checks.SetServingStatus("down", grpc_health_v1.HealthCheckResponse_NOT_SERVING)
		checks.SetServingStatus("unsure", grpc_health_v1.HealthCheckResponse_UNKNOWN)
	}}).Spec
	for service, want := range map[string]load.Trial{
		"": {}, "up": {}, "down": {Class: load.NotServing}, "unsure": {Class: load.NotServing},
		"absent": {Class: load.GRPCStatus, Code: int(codes.NotFound)},
	} {
		spec.GRPC.HealthService = service
		trial := try(t, spec)
		assert.Equal(t, want, load.Trial{Class: trial.Class, Code: trial.Code}, service)
	}
}

func TestMethodByReflection(t *testing.T) {
	t.Parallel()
	for _, reflect := range []func(*grpc.Server){
		func(server *grpc.Server) { reflection.RegisterV1(server) },
		func(server *grpc.Server) {
			grpc_reflection_v1alpha.RegisterServerReflectionServer(server, reflection.NewServer(reflection.ServerOptions{Services: server})) //nolint:staticcheck // Many servers offer only this.
		},
	} {
		got := send(t, serveSizer(t, reflect), steady(40, 40*time.Millisecond))
		assert.Equal(t, load.Counts{Succeeded: 40}, got.Totals, got.failures)
	}
}

func TestMethodByDescriptors(t *testing.T) {
	t.Parallel()
	spec := serveSizer(t, func(*grpc.Server) {})
	assert.Contains(t, try(t, spec).Detail, "offers no reflection")

	file := grpc_testing.File_grpc_testing_test_proto
	set := &descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(file)}}
	spec.GRPC.Descriptors, _ = proto.Marshal(set)
	_, err := New(spec)
	require.ErrorContains(t, err, "--include_imports")

	for i := range file.Imports().Len() {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file.Imports().Get(i)))
	}
	spec.GRPC.Descriptors, _ = proto.Marshal(set)
	assert.Empty(t, try(t, spec).Class)
}

func TestTrialExplainsACallThatDoesNotFit(t *testing.T) {
	t.Parallel()
	spec := serveSizer(t, func(server *grpc.Server) { reflection.Register(server) })
	for _, test := range []struct{ method, message, want string }{
		{"shop.Cart/Add", "", "no service shop.Cart; it has: grpc.health.v1.Health"},
		{"grpc.testing.TestService.Unary", "", "no method Unary; it has: EmptyCall, UnaryCall"},
		{"grpc.testing.TestService/FullDuplexCall", "", "only unary"},
		{unaryCall, `{"size": "secret"}`, `unknown field "size"; its fields are: response_type`},
		{unaryCall, `{"responseSize": "secret"}`, "invalid value for int32 field responseSize"},
		{unaryCall, "", "gRPC status InvalidArgument"},
	} {
		spec.Requests = []load.Request{{Method: test.method, Body: []byte(test.message)}}
		trial := try(t, spec)
		assert.NotEmpty(t, trial.Class)
		assert.True(t, trial.Connected)
		assert.Contains(t, trial.Detail, test.want)
		assert.NotContains(t, trial.Detail, "secret")
	}
}

// grpc-go retires a connection with GOAWAY, PING, and a second GOAWAY once the PING is answered.
func TestServerThatRetiresConnectionsCausesNoFailure(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Kind{Protocol: load.GRPC}, servers.Delay(5*time.Millisecond), servers.Options{
		GRPC: []grpc.ServerOption{grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: 200 * time.Millisecond})},
	})
	server.Spec.Connections = 2
	got := send(t, server.Spec, steady(1000, time.Second))
	assert.Equal(t, load.Counts{Succeeded: 1000}, got.Totals, got.failures)
	assert.EqualValues(t, 1000, server.Seen.Load())
	assert.Greater(t, got.Activity.Connections, int64(2))
}
