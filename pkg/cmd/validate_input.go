package cmd

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

const dryRunNone = "none"

// validationInput turns the arguments and flags of validate and schedule into manifests.
type validationInput struct {
	validateFlags
	factory        *kube.Factory
	console        *console
	sources        manifest.Sources
	dryRun         *choice
	serviceAccount string
	// alwaysManifest makes a manifest of the flags even where there is none to override, for runs that outlive them.
	alwaysManifest bool
	// vet, if set, may refuse the validations as a whole.
	vet func([]run.Manifest) error

	cluster *kube.Cluster
	// documents are kept where their source cannot be read twice.
	documents []manifest.Document
	// named is the validation of a workload that was given as TYPE/NAME, and plain is set if the flags alone describe it.
	named []run.Manifest
	plain *run.Validation
}

func newValidationInput(command *cobra.Command, factory *kube.Factory, streams genericiooptions.IOStreams) *validationInput {
	in := &validationInput{
		factory: factory, console: newConsole(streams, false), sources: manifest.Sources{Stdin: streams.In},
		dryRun: newChoice(dryRunNone, run.DryRunClient, run.DryRunServer),
	}
	in.add(command)
	addSources(command, &in.sources, "of ScaleValidation manifests")
	command.Flags().BoolVarP(&in.console.yes, "yes", "y", false, "Do not ask before sending load")
	return in
}

func (in *validationInput) addDryRun() {
	in.dryRun.add(in.command, "dry-run", "", "Send no load: client checks with no cluster, server also finds the target and shows what would be created")
	in.command.Flag("dry-run").NoOptDefVal = run.DryRunClient
}

func (in *validationInput) connect() (cluster *kube.Cluster, err error) {
	if in.cluster == nil {
		in.cluster, err = in.factory.Connect()
	}
	return in.cluster, err
}

// env is that of one run. Its label, if any, goes into the name of its recording.
func (in *validationInput) env(label string) run.Env {
	env := run.Env{Console: in.console, Record: in.traffic.record, DryRun: in.dryRun.value != dryRunNone}
	if extension := filepath.Ext(env.Record); env.Record != "" && label != "" {
		env.Record = strings.TrimSuffix(env.Record, extension) + "-" + label + extension
	}
	if env.DryRun {
		env.Record = ""
	}
	return env
}

// read returns the validations as they are now. What is wrong within one is in its Problems.
func (in *validationInput) read(ctx context.Context, args []string) (manifests []run.Manifest, err error) {
	options, err := in.options()
	if err != nil {
		return nil, err
	}
	fromFiles := in.fromFiles()
	switch kind, name, named := splitTypeName(args); {
	case in.named != nil:
		return in.named, nil
	case len(args) > 0 && in.dryRun.value == run.DryRunClient && (args[len(args)-1] == run.DryRunServer || args[len(args)-1] == run.DryRunClient) && (fromFiles || !named):
		return nil, fmt.Errorf("write it as --dry-run=%s, with the equals sign", args[len(args)-1])
	case fromFiles && len(args) > 0:
		return nil, errors.New("name a workload or pass -f, not both; for several files, repeat -f or name their folder")
	case fromFiles:
		manifests, err = in.readFiles(ctx)
	case !named:
		return nil, errors.New("name one workload as TYPE/NAME, such as deploy/billing, or a manifest with -f FILE")
	case isValidationType(kind):
		manifests, err = in.readStored(ctx, name)
	default:
		manifests, err = in.readWorkload(ctx, args)
		defer func() { in.named = manifests }()
	}
	if err != nil {
		return nil, err
	}
	for i := range manifests {
		if manifests[i].Options = options; len(manifests[i].Problems) > 0 || in.plain != nil {
			continue
		}
		if err := in.applyTo(&manifests[i].Spec); err != nil {
			return nil, err
		}
		manifests[i].Problems = manifests[i].ScaleValidation.Check()
	}
	if in.vet != nil {
		return manifests, in.vet(manifests)
	}
	return manifests, nil
}

func splitTypeName(args []string) (kind, name string, named bool) {
	kind, name, named = strings.Cut(strings.Join(args, "/"), "/")
	return kind, name, named && kind != "" && name != "" && !strings.Contains(name, "/")
}

func isValidationType(kind string) bool {
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	return kind == scalevalidation.Resource || kind+"s" == scalevalidation.Resource
}

func getStored(ctx context.Context, cluster *kube.Cluster, name string) (*store.Object, error) {
	object, err := store.GetObject(ctx, cluster, cluster.Namespace, name)
	// kubectl's discovery cache remembers a kind for hours after its CRD has gone.
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) && apierrors.IsNotFound(cluster.Serves(ctx, scalevalidation.Group)) {
		err = errors.New("the cluster has no ScaleValidation CRD; -f FILE needs none, or install it with: kubectl scale-sentry manifests crd | kubectl apply -f -")
	}
	return object, err
}

func (in *validationInput) readStored(ctx context.Context, name string) ([]run.Manifest, error) {
	cluster, err := in.connect()
	if err != nil {
		return nil, err
	}
	object, err := getStored(ctx, cluster, name)
	if err != nil {
		return nil, err
	}
	text, err := object.MarshalJSON()
	m := run.Manifest{Stored: object}
	m.ScaleValidation, m.Problems = scalevalidation.Decode(text)
	return []run.Manifest{m}, err
}

// readWorkload takes its defaults from the workload's annotations, if they ask for a validation.
func (in *validationInput) readWorkload(ctx context.Context, args []string) ([]run.Manifest, error) {
	kind, name, _ := splitTypeName(args)
	id := target.ID{ObjectRef: api.ObjectRef{Kind: kind, Namespace: in.namespaceFlag(), Name: name}}
	var m run.Manifest
	if in.dryRun.value != run.DryRunClient {
		cluster, err := in.connect()
		if err == nil {
			id, err = target.Parse(in.factory.NewBuilder(), cluster.Namespace, args)
		}
		if err != nil {
			_, badFlag := in.resolve()
			return nil, errors.Join(badFlag, err)
		}
		// The run explains a workload that cannot be read.
		if object, err := id.Client(cluster.Clients).Get(ctx, id.Name, metav1.GetOptions{}); err == nil {
			m.ScaleValidation, m.Problems = scalevalidation.FromAnnotations(id.ObjectRef, object.GetAnnotations())
		}
	}
	if m.ScaleValidation != nil {
		in.console.Say("The annotations of %s give the defaults.", id.TypeName())
		m.Name = id.Name
		return []run.Manifest{m}, nil
	}
	m.ScaleValidation = scalevalidation.For(id.ObjectRef, run.DefaultSLA)
	if in.alwaysManifest {
		return []run.Manifest{m}, nil
	}
	plain, err := in.resolve()
	plain.Target, in.plain = id, &plain
	return []run.Manifest{m}, err
}

func (in *validationInput) namespaceFlag() string { return in.command.Flag("namespace").Value.String() }
