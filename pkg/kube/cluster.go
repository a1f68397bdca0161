package kube

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// FieldManager is the name under which we write. Flux undoes managers whose names begin with kubectl.
const FieldManager = "scale-sentry"

// defaultRequestTimeout stands in for --request-timeout, so that a dead connection cannot hang a run.
const defaultRequestTimeout = time.Minute

// Cluster is the way to one cluster.
type Cluster struct {
	// Context is the kubeconfig context, or the server's address where that was given or there is none.
	Context   string
	Namespace string
	Clients
	// Streams are for watches and logs, which --request-timeout must not cut.
	Streams Clients
	Mapper  meta.RESTMapper
	Clock   *ServerClock

	streamConfig *rest.Config
}

// Clients share one connection.
type Clients struct {
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
}

func newCluster(config *rest.Config) (*Cluster, error) {
	cluster := &Cluster{Clock: &ServerClock{}, streamConfig: rest.CopyConfig(config)}
	cluster.streamConfig.Timeout = 0
	config = rest.CopyConfig(config)
	config.Wrap(cluster.Clock.wrap)
	if config.Timeout == 0 {
		config.Timeout = defaultRequestTimeout
	}
	var err, streamErr error
	cluster.Clients, err = newClients(config)
	cluster.Streams, streamErr = newClients(cluster.streamConfig)
	return cluster, cmp.Or(err, streamErr)
}

func newClients(config *rest.Config) (clients Clients, err error) {
	if clients.Typed, err = kubernetes.NewForConfig(config); err != nil {
		return clients, err
	}
	clients.Dynamic, err = dynamic.NewForConfig(config)
	return clients, err
}

// Serves returns nil if the server answers for an API group or group/version. Every user may ask.
func (c *Cluster) Serves(ctx context.Context, groupVersion string) error {
	return c.Typed.Discovery().RESTClient().Get().AbsPath("/apis", groupVersion).MaxRetries(0).Do(ctx).Error()
}
