package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// group makes a command of subcommands, for which a word that is none of them is an error.
func group(command *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	command.SuggestionsMinimumDistance = 2
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := command.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("unknown command %q; did you mean '%s %s'?", args[0], command.CommandPath(), near[0])
		}
		return withHelpHint(command, fmt.Errorf("unknown command %q", args[0]))
	}
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(subcommands...)
	return command
}

func withHelpHint(command *cobra.Command, err error) error {
	return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
}

// flagError blames a misspelt command before the flags that the right one would have taken.
func flagError(command *cobra.Command, err error) error {
	if words := command.Flags().Args(); command.HasSubCommands() && len(words) > 0 {
		return command.ValidateArgs(words)
	}
	return withHelpHint(command, err)
}

// printUsage differs from cobra's in its flags: a long list is split by topic, and kubectl's own are only named.
func printUsage(command *cobra.Command) error {
	var text strings.Builder
	usage := command.UseLine()
	if command.HasSubCommands() {
		usage = command.CommandPath() + " [command]"
	}
	fmt.Fprintf(&text, "Usage:\n  %s\n", usage)
	if command.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", command.Example)
	}
	if command.HasSubCommands() {
		text.WriteString("\nCommands:\n")
	}
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			fmt.Fprintf(&text, "  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
		}
	}
	for _, topic := range flagsByTopic(command.LocalNonPersistentFlags()) {
		if topic.flags.HasAvailableFlags() {
			fmt.Fprintf(&text, "\n%s:\n%s", topic.title, topic.flags.FlagUsages())
		}
	}
	text.WriteString("\nWherever a cluster is used, kubectl's connection flags apply: -n, --namespace,\n--context, --kubeconfig and the others that 'kubectl options' lists.\n")
	_, err := fmt.Fprint(command.OutOrStderr(), text.String())
	return err
}

// flagTopic takes the flags whose names begin with one of its words.
type flagTopic struct {
	title, words string
	flags        pflag.FlagSet
}

// flagsByTopic leaves a short list whole. The first topic has the flags that no other takes.
func flagsByTopic(flags *pflag.FlagSet) []*flagTopic {
	const shortList = 15
	topics := []*flagTopic{
		{title: "Flags"},
		{title: "Finding the URL", words: "service port path from-probe scheme network-path host"},
		{title: "Rate and pattern", words: "rps max-rps recalibrate duration warmup pattern end-rps step spike seed"},
		{title: "Requests", words: "protocol method header body mix grpc"},
		{title: "Connections and TLS", words: "connections concurrency renew target"},
		{title: "Plans and traces", words: "plan catalog adapt time-scale rate-scale knee origin personas har"},
		{title: "Deleting a pod", words: "kill"},
		{title: "Overriding a refusal", words: "allow"},
		{title: "Our pods", words: "image base-image pod generators service-account restorer no-restorer"},
	}
	var all []*pflag.Flag
	flags.VisitAll(func(flag *pflag.Flag) { all = append(all, flag) })
	for _, flag := range all {
		chosen := topics[0]
		for _, topic := range topics {
			if len(all) > shortList && slices.ContainsFunc(strings.Fields(topic.words), func(word string) bool { return strings.HasPrefix(flag.Name+"-", word+"-") }) {
				chosen = topic
			}
		}
		chosen.flags.AddFlag(flag)
	}
	return topics
}
