package audit

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Shutdown is how the container that serves a Service is stopped.
type Shutdown struct {
	Container    string
	GraceSeconds int64
	// SleepSeconds is the least that its preStop hook takes. OtherHook marks a hook that is not a plain sleep.
	SleepSeconds int64
	OtherHook    bool
}

// ShutdownOf reads a pod behind a Service.
func ShutdownOf(pod *corev1.PodSpec, service *corev1.Service) Shutdown {
	container, _ := server(pod, []*corev1.Service{service})
	hook := preStop(container)
	shutdown := Shutdown{Container: container.Name, GraceSeconds: graceSeconds(pod), SleepSeconds: sleepSeconds(hook)}
	if hook != nil && hook.Sleep == nil {
		shutdown.OtherHook = shutdown.SleepSeconds == 0 || strings.ContainsAny(strings.Join(hook.Exec.Command, " "), ";&|\n")
	}
	return shutdown
}
