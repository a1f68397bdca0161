package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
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
