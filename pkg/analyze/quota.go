package analyze

import (
	"fmt"
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// quotaRefusal is what the API server says when a pod does not fit:
// "exceeded quota: NAME, requested: pods=1, used: pods=3, limited: pods=3". It lists only what ran out.
type quotaRefusal struct {
	quota, text string
	resources   []quotaResource
}

type quotaResource struct {
	name                     string
	requested, used, limited float64
}

func parseQuotaRefusal(message string) (quotaRefusal, bool) {
	_, rest, found := strings.Cut(message, "exceeded quota: ")
	var refusal quotaRefusal
	var requested, used, limited string
	if _, err := fmt.Sscanf(rest, "%s requested: %s used: %s limited: %s", &refusal.quota, &requested, &used, &limited); !found || err != nil {
		return refusal, false
	}
	refusal.quota, refusal.text = strings.TrimSuffix(refusal.quota, ","), "exceeded quota: "+rest
	for pair := range strings.SplitSeq(strings.TrimSuffix(requested, ","), ",") {
		name, _, _ := strings.Cut(pair, "=")
		refusal.resources = append(refusal.resources, quotaResource{name, listed(requested, name), listed(used, name), listed(limited, name)})
	}
	return refusal, true
}

// listed finds a resource in "a=1,b=200m".
func listed(list, name string) float64 {
	for pair := range strings.SplitSeq(list, ",") {
		if text, found := strings.CutPrefix(pair, name+"="); found {
			if quantity, err := resource.ParseQuantity(text); err == nil {
				return quantity.AsApproximateFloat64()
			}
		}
	}
	return 0
}

// quotaNeed is the quota under which every pod that the HPA asked for fits, beside the generators.
func (a *Analysis) quotaNeed(r quotaResource) float64 {
	return r.used + r.requested*float64(max(1, a.scaling.highest().to-a.pods.counts[created]))
}

func (a *Analysis) quotaFix(refusal quotaRefusal) string {
	var hard []string
	for _, r := range refusal.resources {
		hard = append(hard, fmt.Sprintf("%q:%q", r.name, resource.NewMilliQuantity(int64(math.Round(a.quotaNeed(r)*1000)), resource.BinarySI)))
	}
	quota := api.ObjectRef{Kind: "ResourceQuota", Namespace: a.workload().Namespace, Name: refusal.quota}
	return quota.Kubectl("patch", "-p", `{"spec":{"hard":{`+strings.Join(hard, ",")+`}}}`)
}
