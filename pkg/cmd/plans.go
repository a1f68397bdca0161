package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// catalogFlag is the user's catalog, or else the built-in one.
type catalogFlag struct{ path string }

func (f *catalogFlag) add(command *cobra.Command) {
	command.Flags().StringVar(&f.path, "catalog", "", "YAML or JSON `file` of plans, in place of the built-in catalog")
}

func (f *catalogFlag) read() (*plan.Catalog, error) {
	if f.path == "" {
		return plan.BuiltIn()
	}
	text, err := readTextFlag("--catalog", f.path)
	if err != nil {
		return nil, err
	}
	catalog, err := plan.Parse(asYAML(text))
	if err != nil {
		return nil, fmt.Errorf("--catalog %s: %s", f.path, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return catalog, nil
}

func (f *catalogFlag) complete(*cobra.Command, []string, string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
	if catalog, err := f.read(); err == nil {
		for _, each := range catalog.Current().Plans {
			choices = append(choices, cobra.CompletionWithDesc(each.Identifier, report.Plain(each.DisplayName)))
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}

func newPlans(streams genericiooptions.IOStreams) *cobra.Command {
	return group(&cobra.Command{
		Use:   "plans",
		Short: "The catalog of named load plans",
		Long:  "A plan's name stands for one exact load, so that results from different sites can be compared.\nRun one with --plan on validate or load.",
		Example: `  # See the plans, and one of them
  kubectl scale-sentry plans list
  kubectl scale-sentry plans show CAP-FIND-KNEE-30M

  # Rehearse it in 54 s on whatever the workload speaks
  kubectl scale-sentry validate deploy/billing --plan CAP-FIND-KNEE-30M --time-scale 0.03 --adapt`,
	}, newPlansList(streams), newPlansShow(streams), newPlansLint(streams), newPlansServe(streams))
}

func newPlansList(streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "list",
		Short: "List the plans",
		Example: `  # The plans that are not deprecated
  kubectl scale-sentry plans list

  # Start a catalog of your own from the built-in one
  kubectl scale-sentry plans list --all -o yaml > catalog.yaml`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	var source catalogFlag
	source.add(command)
	output, all := addOutput(command, "Format"), command.Flags().Bool("all", false, "List deprecated plans too")
	command.RunE = func(*cobra.Command, []string) error {
		catalog, err := source.read()
		if err != nil {
			return err
		}
		if !*all {
			catalog = catalog.Current()
		}
		return report.WriteCatalog(streams.Out, output(), catalog)
	}
	return command
}

func newPlansShow(streams genericiooptions.IOStreams) *cobra.Command {
	var source catalogFlag
	command := &cobra.Command{
		Use:   "show IDENTIFIER",
		Short: "Show a plan, and draw its shape",
		Example: `  # The shape, phases and settings of a plan
  kubectl scale-sentry plans show SPIKE-FLASH-CROWD-5M

  # One from your own catalog, as JSON
  kubectl scale-sentry plans show CHECKOUT-PEAK-10M --catalog catalog.yaml -o json`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: source.complete,
	}
	source.add(command)
	output := addOutput(command, "Format")
	command.RunE = func(_ *cobra.Command, args []string) error {
		catalog, err := source.read()
		if err != nil {
			return err
		}
		found, err := catalog.Find(args[0])
		if err != nil {
			return err
		}
		return report.WritePlan(streams.Out, output(), found, catalog.Version)
	}
	return command
}

func newPlansLint(streams genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{
		Use:     "lint FILE",
		Short:   "Check a catalog of your own",
		Long:    "Check a catalog of your own, and name every rule that it breaks. It exits 2 if there is any.",
		Example: "  # Check a catalog before passing it to --catalog\n  kubectl scale-sentry plans lint catalog.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := readTextFlag("catalog", args[0])
			if err != nil {
				return err
			}
			catalog, err := plan.Parse(asYAML(text))
			if err != nil {
				for problem := range strings.SplitSeq(err.Error(), "\n") {
					fmt.Fprintln(streams.ErrOut, "error:", report.Plain(args[0]+": "+problem))
				}
				return exitCode(api.ExitError)
			}
			_, err = fmt.Fprintf(streams.Out, "%s is sound. Version: %d. Plans: %d.\n", report.Plain(args[0]), catalog.Version, len(catalog.Plans))
			return err
		},
	}
}
