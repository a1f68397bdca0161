package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unicode"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

// FromDocuments reads manifests. Objects that name no namespace are in the one given.
func FromDocuments(documents []manifest.Document, namespace string) (*Snapshot, error) {
	snapshot := &Snapshot{}
	return snapshot, snapshot.AddDocuments(documents, namespace)
}

// AddDocuments takes in objects of any kind.
func (s *Snapshot) AddDocuments(documents []manifest.Document, namespace string) error {
	// Decoding is most of the work, and needs no order.
	objects, failures := make([]typedObject, len(documents)), make([]error, len(documents))
	var workers sync.WaitGroup
	for worker, count := 0, runtime.GOMAXPROCS(0); worker < count; worker++ {
		workers.Go(func() {
			for i := worker; i < len(documents); i += count {
				if failures[i] = checkAmounts(documents[i]); failures[i] == nil {
					objects[i], failures[i] = decodeBuiltIn(documents[i])
				}
			}
		})
	}
	workers.Wait()
	reader := &reader{snapshot: s, namespace: namespace, seen: make(map[api.ObjectRef]manifest.Document, len(documents))}
	for i, document := range documents {
		err := failures[i]
		switch {
		case err != nil:
		case objects[i] != nil:
			err = reader.addBuiltIn(document, objects[i])
		default:
			err = reader.addCustom(document)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type reader struct {
	snapshot  *Snapshot
	namespace string
	seen      map[api.ObjectRef]manifest.Document
}

func (r *reader) addBuiltIn(document manifest.Document, object typedObject) error {
	if first, err := r.admit(document, object); !first {
		return err
	}
	return inDocument(document, object, r.snapshot.Add(object, Place{document.File, document.Line}))
}

func (r *reader) addCustom(document manifest.Document) error {
	place, kind := Place{document.File, document.Line}, api.ObjectRef{APIVersion: document.APIVersion, Kind: document.Kind}
	if kind.Kind == KindScaledObject && kind.Group() == "keda.sh" {
		var object ScaledObject
		if err := document.Decode(&object); err != nil {
			return err
		}
		first, err := r.admit(document, &object)
		if first {
			r.snapshot.AddScaledObject(&object, place)
		}
		return err
	}
	var object struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     json.RawMessage   `json:"spec"`
	}
	// What is wrong with an object of another kind is not for an audit to say.
	if document.Decode(&object) == nil && object.Spec != nil {
		if first, _ := r.admit(document, &object.Metadata); first {
			r.snapshot.AddCustom(document.APIVersion, document.Kind, &object.Metadata, object.Spec, place)
		}
	}
	return nil
}

// admit gives the object its namespace, and reports whether it is new. A second, different
// definition is refused: the order in which they will be applied is anyone's guess.
func (r *reader) admit(document manifest.Document, object metav1.Object) (first bool, err error) {
	object.SetNamespace(cmp.Or(object.GetNamespace(), r.namespace))
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(fmt.Sprintf("%s%d", object.GetGenerateName(), len(r.seen)))
	}
	ref := api.ObjectRef{APIVersion: document.APIVersion, Kind: strings.ToLower(document.Kind), Namespace: object.GetNamespace(), Name: object.GetName()}
	if ref.Name == "" || strings.ContainsFunc(ref.String(), unicode.IsControl) {
		return false, document.Errorf("%s metadata.name: %q in namespace %q is no name", document.Kind, ref.Name, ref.Namespace)
	}
	ref.APIVersion = ref.Group()
	earlier, repeated := r.seen[ref]
	if !repeated {
		r.seen[ref] = document
		return true, nil
	}
	var a, b map[string]any
	if earlier.Decode(&a) == nil && document.Decode(&b) == nil && apiequality.Semantic.DeepEqual(a, b) {
		return false, nil
	}
	return false, document.Errorf("%s %s is also defined, differently, at %s:%d; audit one environment at a time, or build an overlay with -k",
		document.Kind, ref.Name, earlier.File, earlier.Line)
}
