package audit

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// DNSNdotsHigh is the code of `audit dns`.
const DNSNdotsHigh api.Code = "DNSNdotsHigh"

// clusterNdots is what the kubelet sets for a pod that uses the cluster's DNS.
const clusterNdots = 5

func (a *auditor) judgeDNS(w *workload) {
	if !w.serves() {
		return
	}
	pod := &w.Template.Spec
	ndots := ndotsOf(pod)
	// A webhook may lower it in the pods themselves.
	if pods := w.activePods(); ndots < clusterNdots || len(pods) > 0 && ndotsOf(pods[0].Spec) < clusterNdots {
		return
	}
	// A patch replaces the whole list, so it repeats the other options.
	options := slices.DeleteFunc(slices.Clone(dnsOptions(pod)), func(o corev1.PodDNSConfigOption) bool { return o.Name == "ndots" })
	options = append(options, corev1.PodDNSConfigOption{Name: "ndots", Value: ptr.To("2")})
	a.report(w.subject(), api.Finding{Code: DNSNdotsHigh, Severity: api.Info,
		Message: fmt.Sprintf("With ndots %d, a name with fewer dots, such as api.example.com, is tried under each search domain before it is looked up as it is.", ndots),
		Fix:     a.patchPod(w, `{"dnsConfig":{"options":`+toJSON(options)+`}}`)})
}

func dnsOptions(pod *corev1.PodSpec) []corev1.PodDNSConfigOption {
	return ptr.Deref(pod.DNSConfig, corev1.PodDNSConfig{}).Options
}

func ndotsOf(pod *corev1.PodSpec) int {
	ndots := 1 // The resolver's own default.
	clusterFirst := pod.DNSPolicy == "" || pod.DNSPolicy == corev1.DNSClusterFirst
	if clusterFirst && !pod.HostNetwork || pod.DNSPolicy == corev1.DNSClusterFirstWithHostNet {
		ndots = clusterNdots
	}
	for _, option := range dnsOptions(pod) {
		if value, err := strconv.Atoi(ptr.Deref(option.Value, "")); option.Name == "ndots" && err == nil {
			ndots = value
		}
	}
	return ndots
}
