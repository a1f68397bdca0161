package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
)

// podFlags shape the pods that we start.
type podFlags struct {
	// set is nil for a command that starts no pod, and so has none of these flags.
	set         *pflag.FlagSet
	options     agentpod.Options
	cpu, memory string
	tolerations []string
}

func (f *podFlags) add(command *cobra.Command) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.set = flags
	defer command.Flags().AddFlagSet(flags)
	flags.StringVar(&f.options.Image, "image", "", "Image that has the agent in it, so that our pods need no exec")
	flags.StringVar(&f.options.BaseImage, "base-image", agentpod.DefaultBaseImage, "Busybox image that the agent is streamed into")
	flags.StringVar(&f.cpu, "pod-cpu", "", "CPU request and limit of our pods (default: sized to their work)")
	flags.StringVar(&f.memory, "pod-memory", "", "Memory request and limit of our pods (default: sized to their work)")
	flags.StringToStringVar(&f.options.Labels, "pod-label", nil, "`KEY=VALUE` to label our pods with; repeat for more")
	flags.StringToStringVar(&f.options.NodeSelector, "pod-node-selector", nil, "`KEY=VALUE` that the nodes of our pods must have; repeat for more")
	flags.StringSliceVar(&f.tolerations, "pod-toleration", nil, "Taint, as `KEY[=VALUE][:EFFECT]`, that our pods tolerate; repeat for more")
	flags.StringSliceVar(&f.options.PullSecrets, "pod-pull-secret", nil, "`Secret` for pulling the image of our pods; repeat for more")
}

func (f *podFlags) resolve() (options agentpod.Options, err error) {
	if f.set == nil {
		return options, nil
	}
	if err := setDefaults(f.set); err != nil {
		return options, err
	}
	options = f.options
	if options.CPU, err = parseAmount("--pod-cpu", f.cpu); err != nil {
		return options, err
	}
	if options.Memory, err = parseAmount("--pod-memory", f.memory); err != nil {
		return options, err
	}
	for _, text := range f.tolerations {
		taint, effect, _ := strings.Cut(text, ":")
		key, value, hasValue := strings.Cut(taint, "=")
		toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Value: value, Effect: corev1.TaintEffect(effect)}
		if hasValue {
			toleration.Operator = corev1.TolerationOpEqual
		}
		options.Tolerations = append(options.Tolerations, toleration)
	}
	return options, nil
}

func parseAmount(flag, text string) (resource.Quantity, error) {
	if text == "" {
		return resource.Quantity{}, nil
	}
	amount, err := resource.ParseQuantity(text)
	if err != nil || amount.Sign() <= 0 {
		return amount, fmt.Errorf("%s must be an amount above 0, such as 500m or 256Mi, not %q", flag, text)
	}
	return amount, nil
}
