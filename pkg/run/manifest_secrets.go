package run

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

func (m Manifest) withSecrets(ctx context.Context, cluster *kube.Cluster) (Manifest, error) {
	secrets := map[string]*corev1.Secret{}
	var faults []string
	for _, name := range m.Spec.Secrets() {
		if secret, err := cluster.Typed.CoreV1().Secrets(m.Namespace).Get(ctx, name, metav1.GetOptions{}); err != nil {
			faults = append(faults, err.Error())
		} else {
			secrets[name] = secret
		}
	}
	filled := *m.ScaleValidation
	filled.Spec = m.Spec.WithSecrets(func(ref scalevalidation.KeyRef) string {
		secret := secrets[ref.Name]
		if secret == nil {
			return ""
		}
		if len(secret.Data[ref.Key]) == 0 {
			faults = append(faults, fmt.Sprintf("Secret %s has nothing under the key %s", ref.Name, ref.Key))
		}
		return string(secret.Data[ref.Key])
	})
	if len(faults) > 0 {
		return m, refuse(api.Error, "A Secret that the validation refers to cannot be read.", api.Finding{
			Code: SecretMissing, Object: m.Ref().String(), Message: strings.Join(faults, "; ") + ".",
		})
	}
	m.ScaleValidation = &filled
	return m, nil
}
