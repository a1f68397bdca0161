package agentpod

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

const (
	agentFilePrefix = "scale-sentry-agent-linux-"
	// DirVariable names a folder that holds the agents, for a plugin that was installed without them.
	DirVariable = "SCALE_SENTRY_AGENT_DIR"
)

// install takes the agent from stdin. It has its final name only once it is whole and its hash, $2, is right.
const install = `set -e; cd "$1"; gunzip >incoming; echo "$2  incoming" | sha256sum -c >&2; chmod +x incoming; mv incoming agent`

// Agents are the agent programs that came with the plugin.
type Agents struct {
	// packed holds, by architecture, a function that reads and compresses that agent once.
	packed map[string]func() (packedAgent, error)
}

type packedAgent struct {
	gzipped []byte
	sha256  string
}

// findAgents looks beside the plugin, where `make build` and Krew put them, and where `make install` does.
func findAgents() (*Agents, error) {
	plugin, err := os.Executable()
	if err == nil {
		plugin, err = filepath.EvalSymlinks(plugin) // Krew links the plugin alone into its bin folder.
	}
	if err != nil {
		return nil, fmt.Errorf("find the plugin's own folder: %w", err)
	}
	dirs := []string{filepath.Dir(plugin), filepath.Join(plugin, "..", "..", "libexec", "scale-sentry")}
	if dir := os.Getenv(DirVariable); dir != "" {
		dirs = []string{dir}
	}
	for _, dir := range dirs {
		agents := &Agents{packed: map[string]func() (packedAgent, error){}}
		for _, arch := range []string{"amd64", "arm64"} {
			path := filepath.Join(dir, agentFilePrefix+arch)
			if _, err := os.Stat(path); err == nil {
				agents.packed[arch] = sync.OnceValues(func() (packedAgent, error) { return pack(path) })
			}
		}
		if len(agents.packed) > 0 {
			return agents, nil
		}
	}
	return nil, fmt.Errorf("found no %samd64 or -arm64 in %s; run `make install` in a checkout, or `make build` and set %s to its bin folder, or pass --image",
		agentFilePrefix, strings.Join(dirs, " or "), DirVariable)
}

// affinity keeps a pod off the nodes for which there is no agent.
func (a *Agents) affinity() *corev1.Affinity {
	requirement := corev1.NodeSelectorRequirement{Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: slices.Sorted(maps.Keys(a.packed))}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}},
	}}}
}

// prepare compresses the likeliest agent in the background, so that this overlaps the pod's start.
func (a *Agents) prepare() {
	if likeliest := a.packed["amd64"]; likeliest != nil {
		go func() { _, _ = likeliest() }() // Deliver gets the same result.
	}
}

// Deliver streams the agent for the pod's machine into it, and checks its hash there. Nil has nothing to deliver.
func (a *Agents) Deliver(ctx context.Context, cluster *kube.Cluster, pod *corev1.Pod) error {
	if a == nil {
		return nil
	}
	machine, err := cluster.Exec(ctx, pod, Container, nil, "uname", "-m")
	if err != nil {
		return deliveryError(pod, err)
	}
	arch := strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(machine)
	if a.packed[arch] == nil {
		return deliveryError(pod, fmt.Errorf("there is no agent for a %q machine", machine))
	}
	packed, err := a.packed[arch]()
	if err == nil {
		_, err = cluster.Exec(ctx, pod, Container, bytes.NewReader(packed.gzipped), "sh", "-c", install, "install", deliveryDir, packed.sha256)
	}
	if err != nil {
		return deliveryError(pod, err)
	}
	return nil
}

func deliveryError(pod *corev1.Pod, cause error) error {
	return fmt.Errorf("%w: send the agent to pod %s: %w", ErrNotStarted, pod.Name, cause)
}

func pack(path string) (packedAgent, error) {
	file, err := os.Open(path)
	if err != nil {
		return packedAgent{}, err
	}
	defer file.Close()
	var gzipped bytes.Buffer
	hash := sha256.New()
	compressor, _ := gzip.NewWriterLevel(&gzipped, gzip.BestSpeed) // The level is valid.
	_, err = io.Copy(io.MultiWriter(compressor, hash), file)
	err = errors.Join(err, compressor.Close())
	return packedAgent{gzipped.Bytes(), fmt.Sprintf("%x", hash.Sum(nil))}, err
}
