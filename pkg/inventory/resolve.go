package inventory

import (
	"fmt"

	"k8s.io/cli-runtime/pkg/resource"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Resolve finds the object that kubectl's TYPE/NAME means.
func Resolve(builder *resource.Builder, namespace, typeName string) (api.ObjectRef, error) {
	infos, err := builder.Unstructured().NamespaceParam(namespace).DefaultNamespace().ResourceTypeOrNameArgs(false, typeName).Do().Infos()
	if err != nil {
		return api.ObjectRef{}, fmt.Errorf("find %s in namespace %s: %w", typeName, namespace, err)
	}
	apiVersion, kind := infos[0].Mapping.GroupVersionKind.ToAPIVersionAndKind()
	return api.ObjectRef{APIVersion: apiVersion, Kind: kind, Namespace: infos[0].Namespace, Name: infos[0].Name}, nil
}
