package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// output is one --output. With no path it goes to standard output.
type output struct {
	format report.Format
	path   string
}

// outputs is the flag --output, which can be repeated.
type outputs struct {
	allowed []string
	printed report.Format
	files   []output
}

func (o *outputs) add(command *cobra.Command) {
	command.Flags().VarP(o, "output", "o", "`FORMAT` to print, or FORMAT=FILE to write; repeat for more: "+strings.Join(o.allowed, ", "))
	// This fails only for a flag that does not exist or has a completion.
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(o.allowed, cobra.ShellCompDirectiveNoFileComp))
}

func (o *outputs) Set(text string) error {
	name, path, toFile := strings.Cut(text, "=")
	word := newChoice(o.allowed...)
	if err := word.Set(name); err != nil {
		return fmt.Errorf("%w, with =FILE to write a file", err)
	}
	switch format := report.Format(word.value); {
	case toFile && path == "":
		return errors.New("name a file after the =")
	case toFile && path != "-":
		if slices.ContainsFunc(o.files, func(other output) bool { return sameFile(other.path, path) }) {
			return errors.New("another --output writes that file")
		}
		o.files = append(o.files, output{format, path})
	case o.printed != "" && o.printed != format:
		return fmt.Errorf("%s is printed already; write this one to a file, as %s=FILE", o.printed, format)
	default:
		o.printed = format
	}
	return nil
}

func (o *outputs) String() string { return string(o.printed) }
func (o *outputs) Type() string   { return "string" }

// printsDocument reports whether standard output is for a program, or for a file to hand on.
func (o *outputs) printsDocument() bool {
	return !slices.Contains([]report.Format{"", report.Table, report.Wide}, o.printed)
}
