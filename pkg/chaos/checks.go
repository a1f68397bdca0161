package chaos

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// ReadSteadyState reads each check once.
func ReadSteadyState(ctx context.Context, cluster *kube.Cluster, namespace string, checks []api.SteadyStateCheck) *record.SteadyState {
	state := &record.SteadyState{}
	for _, check := range checks {
		name := check.Kind + "/" + check.Name
		switch object, err := readChecked(ctx, cluster, cmp.Or(check.Namespace, namespace), check); {
		case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
			state.Failed = append(state.Failed, name+" does not exist")
		case err != nil:
			state.Unread = append(state.Unread, fmt.Sprintf("%s: %v", name, err))
		case violation(check, object) != "":
			state.Failed = append(state.Failed, name+" "+violation(check, object))
		default:
			state.Passed++
		}
	}
	return state
}

func readChecked(ctx context.Context, cluster *kube.Cluster, namespace string, check api.SteadyStateCheck) (*unstructured.Unstructured, error) {
	if check.APIVersion == "" {
		kind, err := cluster.Mapper.KindFor(schema.GroupVersionResource{Resource: strings.ToLower(check.Kind)})
		if err != nil {
			return nil, err
		}
		check.APIVersion = kind.GroupVersion().String()
	}
	id, err := target.IDOf(cluster, namespace, metav1.OwnerReference{APIVersion: check.APIVersion, Kind: check.Kind, Name: check.Name})
	if err != nil {
		return nil, err
	}
	// A field's path is that of the version which the manifest names.
	id.Resource.Version = schema.FromAPIVersionAndKind(check.APIVersion, "").Version
	return id.Client(cluster.Clients).Get(ctx, check.Name, metav1.GetOptions{})
}

// violation says how an object fails a check, or "".
func violation(check api.SteadyStateCheck, object *unstructured.Unstructured) string {
	switch check.Type {
	case api.ConditionTrue:
		conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
		for _, each := range conditions {
			if condition, _ := each.(map[string]any); condition["type"] == check.ConditionType {
				if condition["status"] == string(metav1.ConditionTrue) {
					return ""
				}
				return fmt.Sprintf("has %s=%v", check.ConditionType, condition["status"])
			}
		}
		return "has no condition " + check.ConditionType
	case api.FieldEquals:
		switch value, found, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(strings.TrimPrefix(check.FieldPath, "."), ".")...); {
		case !found:
			return "has no " + check.FieldPath
		case fmt.Sprint(value) == string(*check.ExpectedValue):
		case object.GetKind() == "Secret": // Neither value may reach a recording or a report.
			return "has another value at " + check.FieldPath
		default:
			return fmt.Sprintf("has %s=%v, not %s", check.FieldPath, value, *check.ExpectedValue)
		}
	}
	return ""
}
