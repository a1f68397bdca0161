package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/inventory"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

const auditLong = `Check disruption budgets, autoscaling, draining and DNS, in a cluster or in files.
It only reads. With -f or -k it needs no cluster and no kubeconfig.

  pdb    budgets that are missing, hang a drain or protect nothing
  hpa    why a workload will not scale
  drain  probes, hooks and rollouts that drop requests
  dns    lookups that walk the search path first

With none of these words it runs all four. To accept a finding, name its code in the
object's annotation ` + model.WaiveAnnotation + `.`

const auditExample = `  # Everything in the current namespace
  kubectl scale-sentry audit

  # Budgets in every namespace, and whether one node would drain
  kubectl scale-sentry audit pdb -A
  kubectl scale-sentry audit pdb --node worker-3

  # Why won't this scale, and could it within two minutes?
  kubectl scale-sentry audit hpa deploy/billing --sla 2m

  # A chart or an overlay in CI, with no cluster
  helm template ./chart | kubectl scale-sentry audit -f - --fail-on warn
  kubectl scale-sentry audit -k overlays/prod -o sarif > audit.sarif`

type auditFlags struct {
	sources        manifest.Sources
	allNamespaces  bool
	selector, node string
	sla            time.Duration
	// namespace is the value of -n alone, without the kubeconfig's.
	namespace string
}

func newAudit(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	flags := &auditFlags{sources: manifest.Sources{Stdin: streams.In}}
	command := &cobra.Command{
		Use:       "audit [pdb|hpa|drain|dns] [TYPE/NAME]",
		Short:     "Check budgets, autoscaling, draining and DNS, live or from files",
		Long:      auditLong,
		Example:   auditExample,
		ValidArgs: []string{string(audit.PDB), string(audit.HPA), string(audit.Drain), string(audit.DNS)},
		Args:      cobra.ArbitraryArgs,
	}
	set := command.Flags()
	addSources(command, &flags.sources, "to audit instead of the cluster")
	set.BoolVarP(&flags.allNamespaces, "all-namespaces", "A", false, "Audit every namespace")
	set.StringVarP(&flags.selector, "selector", "l", "", "Report only on workloads whose labels or pod labels match")
	set.StringVar(&flags.node, "node", "", "Say whether draining this node would hang, and on what")
	set.DurationVar(&flags.sla, "sla", 0, "Time in which each autoscaler's policies must allow its maximum")
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		flags.namespace, _ = command.Flags().GetString("namespace") // The root defines it.
		return flags.run(ctx, factory, args)
	}, report.JUnit, report.SARIF)
}

func (f *auditFlags) fromFiles() bool {
	return len(f.sources.Paths) > 0 || f.sources.Kustomization != ""
}

func (f *auditFlags) run(ctx context.Context, factory *kube.Factory, args []string) (*api.Result, error) {
	options, typeName, err := f.toOptions(args)
	if err != nil {
		return nil, err
	}
	var snapshot *model.Snapshot
	if f.fromFiles() {
		snapshot, err = f.readFiles(ctx, typeName, &options)
	} else {
		snapshot, err = f.readCluster(ctx, factory, typeName, &options)
	}
	if err != nil {
		return nil, err
	}
	return audit.Run(snapshot, options), nil
}

func (f *auditFlags) toOptions(args []string) (options audit.Options, typeName string, err error) {
	options = audit.Options{Node: f.node, SLA: f.sla}
	for ; len(args) > 0 && slices.Contains(audit.AllChecks(), audit.Check(strings.ToLower(args[0]))); args = args[1:] {
		if check := audit.Check(strings.ToLower(args[0])); !options.Has(check) {
			options.Checks = append(options.Checks, check)
		}
	}
	// kubectl takes TYPE NAME too.
	switch typeName = strings.Join(args, "/"); {
	case len(args) == 1 && !strings.Contains(typeName, "/"):
		return options, "", fmt.Errorf("%q is neither pdb, hpa, drain or dns, nor a TYPE/NAME such as deploy/billing", typeName)
	case strings.Count(typeName, "/") > 1:
		return options, "", errors.New("give the checks, then one TYPE/NAME; for several workloads use -l, and for several files repeat -f")
	}
	if len(options.Checks) == 0 {
		options.Checks = audit.AllChecks()
	}
	if f.selector != "" {
		if options.Selector, err = labels.Parse(f.selector); err != nil {
			return options, "", fmt.Errorf("--selector: %w", err)
		}
	}
	switch {
	case f.sla < 0:
		err = errors.New("--sla must be positive")
	case f.sla > 0 && !options.Has(audit.HPA):
		err = errors.New("--sla belongs to audit hpa")
	case f.node != "" && !options.Has(audit.PDB):
		err = errors.New("--node belongs to audit pdb")
	case f.node != "" && f.fromFiles():
		err = errors.New("--node needs a cluster: files do not say where pods run")
	case f.node != "" && (typeName != "" || f.selector != ""):
		err = errors.New("--node judges every pod on the node, so it takes no TYPE/NAME or --selector")
	case typeName != "" && (f.allNamespaces || f.selector != ""):
		err = errors.New("TYPE/NAME names one object, so it takes no --all-namespaces or --selector")
	}
	return options, typeName, err
}

func (f *auditFlags) readFiles(ctx context.Context, typeName string, options *audit.Options) (*model.Snapshot, error) {
	documents, err := manifest.Read(ctx, f.sources)
	if err != nil {
		return nil, err
	}
	// The kubeconfig's namespace has no say, so that the same files give the same result everywhere.
	namespace := cmp.Or(f.namespace, "default")
	snapshot, err := model.FromDocuments(documents, namespace)
	if err != nil || typeName == "" {
		return snapshot, err
	}
	ref, err := snapshot.Find(typeName, namespace)
	options.Target = &ref
	return snapshot, err
}

func (f *auditFlags) readCluster(ctx context.Context, factory *kube.Factory, typeName string, options *audit.Options) (*model.Snapshot, error) {
	cluster, err := factory.Connect()
	if err != nil {
		return nil, fmt.Errorf("%w; to audit files, pass -f", err)
	}
	namespace := cluster.Namespace
	// A drain knows no namespaces.
	if f.allNamespaces || f.node != "" {
		namespace = ""
	}
	if typeName != "" {
		id, err := target.Parse(factory.NewBuilder(), namespace, []string{typeName})
		if err != nil {
			return nil, err
		}
		// Listing needs no right to get, and reports for itself what is forbidden.
		if _, err := id.Client(cluster.Clients).Get(ctx, id.Name, metav1.GetOptions{}); err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("find %s in namespace %s: %w", typeName, namespace, err)
		}
		options.Target = &id.ObjectRef
	}
	return inventory.List(ctx, cluster, namespace, *options)
}
