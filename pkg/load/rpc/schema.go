package rpc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

const makeDescriptors = "make one with: protoc --include_imports --descriptor_set_out=FILE"

// Schema is the definitions of some services.
type Schema struct{ files *protoregistry.Files }

// ParseSchema reads a FileDescriptorSet.
func ParseSchema(encoded []byte) (*Schema, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(encoded, &set); err != nil || len(set.GetFile()) == 0 {
		return nil, errors.New("it is not a descriptor set; " + makeDescriptors)
	}
	schema, err := newSchema(&set, false)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, makeDescriptors)
	}
	return schema, nil
}

func newSchema(set *descriptorpb.FileDescriptorSet, partial bool) (*Schema, error) {
	files, err := protodesc.FileOptions{AllowUnresolvable: partial}.NewFiles(set)
	if err != nil {
		return nil, fmt.Errorf("the descriptors are not complete: %w", err)
	}
	return &Schema{files: files}, nil
}

func (s *Schema) method(service, method string) (protoreflect.MethodDescriptor, error) {
	found, _ := s.files.FindDescriptorByName(protoreflect.FullName(service))
	defined, ok := found.(protoreflect.ServiceDescriptor)
	if !ok {
		return nil, fmt.Errorf("the descriptors define no service %s; they have: %s", service, s.services())
	}
	methods := defined.Methods()
	descriptor := methods.ByName(protoreflect.Name(method))
	if descriptor == nil {
		return nil, fmt.Errorf("service %s has no method %s; it has: %s", service, method, names(methods.Len(), methods.Get))
	}
	if descriptor.IsStreamingClient() || descriptor.IsStreamingServer() {
		return nil, fmt.Errorf("%s/%s streams, and only unary methods can be called", service, method)
	}
	return descriptor, nil
}

func (s *Schema) services() string {
	var all []string
	for file := range s.files.RangeFiles {
		for i := range file.Services().Len() {
			all = append(all, string(file.Services().Get(i).FullName()))
		}
	}
	slices.Sort(all)
	return listed(all)
}

func names[D protoreflect.Descriptor](count int, get func(int) D) string {
	all := make([]string, count)
	for i := range all {
		all[i] = string(get(i).Name())
	}
	return listed(all)
}

func listed(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
