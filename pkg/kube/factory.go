// Package kube builds API clients and resolves TYPE/NAME the way kubectl does.
package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/version"
)

// The checks before a run are sent together; client-go's default of 5 a second would queue them.
const (
	clientQPS   = 50
	clientBurst = 100
)

// Factory turns kubectl's connection flags into clients. It reads no kubeconfig until asked for one.
type Factory struct {
	flags *genericclioptions.ConfigFlags
}

// NewFactory returns a factory with kubectl's defaults.
func NewFactory() *Factory {
	flags := genericclioptions.NewConfigFlags(true).WithDeprecatedPasswordFlag().WithDiscoveryBurst(300).WithDiscoveryQPS(clientQPS)
	return &Factory{flags: flags.WithWrapConfigFn(func(config *rest.Config) *rest.Config {
		config.UserAgent = "scale-sentry/" + version.String()
		config.QPS, config.Burst = clientQPS, clientBurst
		config.WarningHandler = rest.NoWarnings{}
		return config
	})}
}

// AddFlags adds kubectl's connection flags.
func (f *Factory) AddFlags(set *pflag.FlagSet) { f.flags.AddFlags(set) }

// NewBuilder returns kubectl's resolver of TYPE/NAME arguments.
func (f *Factory) NewBuilder() *resource.Builder { return resource.NewBuilder(f.flags) }

// Contexts lists those of the kubeconfig, if it can be read.
func (f *Factory) Contexts() []string {
	raw, _ := f.flags.ToRawKubeConfigLoader().RawConfig()
	return slices.Sorted(maps.Keys(raw.Contexts))
}

// Connect builds the clients. It sends no request.
func (f *Factory) Connect() (*Cluster, error) {
	config, err := f.flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	cluster, err := newCluster(config)
	if err != nil {
		return nil, fmt.Errorf("build API client: %w", err)
	}
	if cluster.Mapper, err = f.flags.ToRESTMapper(); err != nil {
		return nil, fmt.Errorf("build API client: %w", err)
	}
	loader := f.flags.ToRawKubeConfigLoader()
	if cluster.Namespace, _, err = loader.Namespace(); err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	raw, _ := loader.RawConfig() // A pod has no kubeconfig, and so no context.
	cluster.Context = cmp.Or(*f.flags.APIServer, *f.flags.Context, raw.CurrentContext, config.Host)
	return cluster, nil
}
