package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// choice is a flag that takes one of a few words, in any letter case. The first is the default.
type choice struct {
	value   string
	allowed []string
}

func newChoice(allowed ...string) *choice { return &choice{value: allowed[0], allowed: allowed} }

func (c *choice) add(command *cobra.Command, name, shorthand, usage string) {
	command.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(c.allowed, ", "))
	// This fails only for a flag that does not exist or has a completion.
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp))
}

func (c *choice) Set(text string) error {
	for _, word := range c.allowed {
		if strings.EqualFold(word, text) {
			c.value = word
			return nil
		}
	}
	return fmt.Errorf("must be one of %s", strings.Join(c.allowed, ", "))
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func addOutput(command *cobra.Command, usage string) func() report.Format {
	output := newChoice(string(report.Table), string(report.JSON), string(report.YAML))
	output.add(command, "output", "o", usage)
	return func() report.Format { return report.Format(output.value) }
}

// onlyValidArgs is cobra.OnlyValidArgs with an error that names the words.
func onlyValidArgs(command *cobra.Command, args []string) error {
	for _, word := range args {
		if !slices.Contains(command.ValidArgs, word) {
			return fmt.Errorf("%q is not one of %s", word, strings.Join(command.ValidArgs, ", "))
		}
	}
	return nil
}
