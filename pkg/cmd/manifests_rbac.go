package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/inventory"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

type rbacFlags struct {
	resources                            []string
	networkPath                          *choice
	image, killPod, stored, requiredOnly bool
	namespace                            string
}

func newManifestsRBAC(streams genericiooptions.IOStreams) *cobra.Command {
	var f rbacFlags
	commands := []string{"audit", "validate", "chaos", "schedule"}
	command := &cobra.Command{
		Use:   "rbac [audit|validate|chaos|schedule]...",
		Short: "Print the smallest Role for each command",
		Example: `  # A Role for each command
  kubectl scale-sentry manifests rbac

  # Let the service account ci validate, also with --kill-pod
  kubectl scale-sentry manifests rbac validate --with-kill-pod -n shop | kubectl apply -f -
  kubectl create rolebinding scale-sentry-validate --role scale-sentry-validate --serviceaccount shop:ci -n shop`,
		ValidArgs: commands, Args: onlyValidArgs,
		RunE: func(command *cobra.Command, args []string) error {
			f.namespace = command.Flag("namespace").Value.String()
			if len(args) == 0 {
				args = commands
			}
			var printer printers.YAMLPrinter
			for _, name := range args {
				if err := printer.PrintObj(f.role(name), streams.Out); err != nil {
					return fmt.Errorf("print the Role: %w", err)
				}
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.resources, "resource", []string{"deployments.apps"}, "Kinds of workload, as `PLURAL.GROUP`")
	flags.BoolVar(&f.image, "with-image", false, "Runs pass --image, and so need no exec")
	flags.BoolVar(&f.killPod, "with-kill-pod", false, "Runs delete pods, by validate --kill-pod or chaos pod-kill with no eviction")
	flags.BoolVar(&f.stored, "with-stored", false, "Runs name a stored object, as scalevalidation/NAME")
	flags.BoolVar(&f.requiredOnly, "required-only", false, "Leave out the rights without which a run only checks or stores less")
	f.networkPath = newChoice(string(api.ClusterIP), string(api.Ingress), string(api.Gateway))
	f.networkPath.add(command, "with-network-path", "", "The way that runs take to the Service")
	return command
}

// role joins the lists that the commands check their own rights against.
func (f rbacFlags) role(command string) *rbacv1.Role {
	var rights []kube.Right
	for _, resource := range f.resources {
		required, optional := f.rights(command, target.ID{Resource: schema.ParseGroupResource(strings.ToLower(resource)).WithVersion("")})
		if rights = append(rights, required...); !f.requiredOnly {
			rights = append(rights, optional...)
		}
	}
	for i := range rights {
		rights[i].Name = "" // The Role is for every workload in its namespace.
	}
	return &rbacv1.Role{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "Role"},
		ObjectMeta: metav1.ObjectMeta{Name: "scale-sentry-" + command, Namespace: f.namespace}, Rules: kube.Rules(rights),
	}
}

func (f rbacFlags) rights(command string, workload target.ID) (required, optional []kube.Right) {
	validation := run.Validation{Target: workload, SLA: run.DefaultSLA, Destination: run.Destination{NetworkPath: api.NetworkPath(f.networkPath.value)}}
	if f.image || command == "schedule" {
		validation.Pods.Image = "given"
	}
	if f.killPod {
		validation.Disruption = &run.Disruption{}
	}
	if f.stored {
		required = schedule.StoredRights("")
	}
	switch command {
	case "audit":
		return inventory.Rights(workload.Resource.GroupResource()), nil
	case "validate":
		return append(required, validation.Rights()...), validation.OptionalRights()
	case "schedule":
		return append(required, schedule.ManagerRights(validation, f.stored)...), validation.OptionalRights()
	}
	zero, kill := run.Chaos{Target: workload}, chaos.Kill{Method: api.Evict}
	required = slices.Concat(zero.Rights(), chaos.RestorerOrder{Workload: workload, Pods: validation.Pods}.Rights(), []kube.Right{kill.Right()})
	if f.killPod {
		required = append(required, chaos.Kill{Method: api.Delete}.Right())
	}
	// scale-zero --rps starts a generator, as a run on traffic alone does.
	traffic := run.Validation{Target: workload}
	traffic.Pods = validation.Pods
	return required, append(zero.OptionalRights(), traffic.Rights()...)
}
