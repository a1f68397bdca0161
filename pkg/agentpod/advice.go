package agentpod

import "strings"

// Advise repeats why a pod did not start, with what usually gets one started.
func Advise(cause error) (message, fix string) {
	message = strings.TrimPrefix(cause.Error(), ErrNotStarted.Error()+": ")
	switch {
	case strings.Contains(message, "quota"):
		fix = "--pod-cpu 100m --pod-memory 64Mi   # or raise the quota"
	case strings.Contains(message, "image cannot be pulled"):
		fix = "--base-image REGISTRY/" + DefaultBaseImage + " --pod-pull-secret NAME"
	case strings.Contains(message, "send the agent"):
		fix = "--image IMAGE   # from `make image`; it needs no exec"
	case strings.Contains(message, "nodes are available"):
		fix = "--pod-toleration KEY=VALUE:EFFECT --pod-node-selector KEY=VALUE"
	}
	return message, fix
}
