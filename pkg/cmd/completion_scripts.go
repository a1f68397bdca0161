package cmd

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/krew"
)

func newCompletion() *cobra.Command {
	return &cobra.Command{
		Use:   "completion [kubectl|bash|zsh|fish|powershell]",
		Short: "Print the script that lets a shell complete the plugin",
		Long: `kubectl completes a plugin through a program on PATH, which this prints. It works in every shell
in which kubectl's own completion is set up. 'make install' has put it there already.

With the name of a shell, it prints that shell's script for a command named scale-sentry,
such as an alias or a link.`,
		Example: `  # After an install by Krew or 'go install', in a folder on PATH
  kubectl scale-sentry completion > ~/.local/bin/kubectl_complete-scale_sentry
  chmod +x ~/.local/bin/kubectl_complete-scale_sentry

  # For alias scale-sentry='kubectl scale-sentry'
  kubectl scale-sentry completion bash >> ~/.bash_completion`,
		ValidArgs: []string{"kubectl", "bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), onlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			root, out := command.Root(), command.OutOrStdout()
			switch append(args, "kubectl")[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			_, err := io.WriteString(out, krew.CompletionScript())
			return err
		},
	}
}
