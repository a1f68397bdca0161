package kube

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// AnnotationPatch is a merge patch of one annotation. The UID makes it fail on a namesake of the object.
func AnnotationPatch(uid types.UID, key, value string) ([]byte, error) {
	return json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: uid, Annotations: map[string]string{key: value}}})
}

// SuspendPatch is a merge patch of spec.suspend, which Jobs, CronJobs and ScaleValidations have.
func SuspendPatch(suspend bool) []byte { return fmt.Appendf(nil, `{"spec":{"suspend":%t}}`, suspend) }
