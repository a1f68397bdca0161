package restore

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"
)

// fakeServer keeps one workload as the API server does: versions, and who manages the count.
type fakeServer struct {
	object  Object
	version int
	// before runs ahead of each request, and may fail it.
	before func() error
}

func managedBy(manager string) json.RawMessage {
	return json.RawMessage(`{"manager":"` + manager + `","fieldsV1":{"f:spec":{"f:replicas":{}}}}`)
}

func newServer(replicas int32, manager string, annotations map[string]string) *fakeServer {
	s := &fakeServer{before: func() error { return nil }}
	s.object.Metadata.UID, s.object.Metadata.Annotations = "uid", map[string]string{}
	s.object.ReadAt = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	maps.Copy(s.object.Metadata.Annotations, annotations)
	s.scale(replicas, manager)
	return s
}

func (s *fakeServer) scale(replicas int32, manager string) {
	s.object.Spec.Replicas, s.object.Metadata.ManagedFields = replicas, []json.RawMessage{managedBy(manager)}
	s.version++
}

func (s *fakeServer) Get(context.Context) (*Object, error) {
	if err := s.before(); err != nil {
		return nil, err
	}
	object := s.object
	object.Metadata.ResourceVersion = strconv.Itoa(s.version)
	object.Metadata.Annotations, object.Metadata.ManagedFields = maps.Clone(object.Metadata.Annotations), slices.Clone(object.Metadata.ManagedFields)
	return &object, nil
}

func (s *fakeServer) Patch(_ context.Context, text []byte, dryRun bool) error {
	var p patch
	if err := errors.Join(s.before(), json.Unmarshal(text, &p)); err != nil {
		return err
	}
	if p.Metadata.ResourceVersion != strconv.Itoa(s.version) {
		return ErrConflict
	}
	if dryRun {
		return nil
	}
	for key, value := range p.Metadata.Annotations {
		if delete(s.object.Metadata.Annotations, key); value != nil {
			s.object.Metadata.Annotations[key] = *value
		}
	}
	if count := p.Spec.Replicas; count != nil && *count != s.object.Spec.Replicas {
		s.scale(*count, FieldManager)
	}
	if p.Metadata.ManagedFields != nil {
		s.object.Metadata.ManagedFields = p.Metadata.ManagedFields
	}
	s.version++
	return nil
}
