package cmd

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
)

// completionLimit keeps a cluster that is out of reach from hanging the shell.
const completionLimit = 3 * time.Second

// addCompletions offers namespaces and contexts, and workloads wherever a command takes TYPE/NAME.
func addCompletions(root *cobra.Command, factory *kube.Factory) {
	// These fail only for a flag that does not exist or has a completion.
	_ = root.RegisterFlagCompletionFunc("namespace", func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(listNames(command.Context(), factory, corev1.SchemeGroupVersion.WithResource("namespaces"), ""), typed)
	})
	_ = root.RegisterFlagCompletionFunc("context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(factory.Contexts(), typed)
	})

	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if strings.Contains(command.Use, "TYPE/NAME") {
			words := command.ValidArgs
			command.ValidArgs = nil // It would take the place of the function.
			command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
				if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "/") }) {
					return offer(nil, typed)
				}
				names := completeWorkloads(command.Context(), factory, typed)
				if len(args) == 0 {
					names = append(names, words...)
				}
				return offer(names, typed)
			}
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(root)
}

// completeWorkloads lists the kind that has been typed, or else the two common ones.
func completeWorkloads(ctx context.Context, factory *kube.Factory, typed string) (names []string) {
	kinds := []string{"deployment", "statefulset"}
	if kind, _, named := strings.Cut(typed, "/"); named {
		kinds = []string{kind}
	}
	for _, kind := range kinds {
		names = append(names, listNames(ctx, factory, schema.ParseGroupResource(kind).WithVersion(""), kind+"/")...)
	}
	return names
}

func listNames(ctx context.Context, factory *kube.Factory, resource schema.GroupVersionResource, prefix string) []string {
	return askCluster(ctx, factory, func(ctx context.Context, cluster *kube.Cluster) (names []string) {
		var err error
		if resource.Resource == "namespaces" {
			cluster.Namespace = ""
		} else if resource, err = cluster.Mapper.ResourceFor(resource); err != nil {
			return nil
		}
		if list, err := cluster.Dynamic.Resource(resource).Namespace(cluster.Namespace).List(ctx, metav1.ListOptions{}); err == nil {
			for _, item := range list.Items {
				names = append(names, prefix+item.GetName())
			}
		}
		return names
	})
}

func completeSchedules(factory *kube.Factory) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(askCluster(command.Context(), factory, func(ctx context.Context, cluster *kube.Cluster) (names []string) {
			schedules, _ := schedule.List(ctx, cluster, cluster.Namespace)
			for _, each := range schedules {
				names = append(names, each.Name)
			}
			return names
		}), typed)
	}
}

// askCluster offers nothing where anything goes wrong: a shell has no place for an error.
func askCluster(ctx context.Context, factory *kube.Factory, ask func(context.Context, *kube.Cluster) []string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionLimit)
	defer cancel()
	cluster, err := factory.Connect()
	if err != nil {
		return nil
	}
	found := make(chan []string, 1)
	go func() { found <- ask(ctx, cluster) }() // Discovery takes no context.
	select {
	case names := <-found:
		return names
	case <-ctx.Done():
		return nil
	}
}

func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveNoFileComp
}
