package cmd

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func manual(t *testing.T) []string {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	return append(pages, "../../README.md")
}

// requireExamplesParse gives each command in the text to the parser that it would meet.
func requireExamplesParse(t *testing.T, where, text string) (examples int) {
	example := regexp.MustCompile(`(?m)^(?:\s*|\$ |[^\x60\n]*\| )kubectl scale-sentry (.*?)(?: [|>#].*)?$`)
	for _, match := range example.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		args, err := shlex.Split(match[1])
		require.NoError(t, err, "%s: %s", where, match[0])
		command, rest, err := newRoot(genericiooptions.NewTestIOStreamsDiscard()).Find(args)
		if err == nil {
			err = command.ParseFlags(rest)
		}
		if err == nil {
			err = command.ValidateArgs(command.Flags().Args())
		}
		assert.NoError(t, err, "%s: %s", where, match[0])
		assert.False(t, command.HasSubCommands() && !command.Runnable(), "%s: %s", where, match[0])
		examples++
	}
	return examples
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if !command.Hidden {
			assert.Positive(t, requireExamplesParse(t, command.CommandPath(), command.Example), command.CommandPath())
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(newRoot(genericiooptions.NewTestIOStreamsDiscard()))
}

func TestTheManualsExamplesParseAndItsLinksLeadSomewhere(t *testing.T) {
	link, examples := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), 0
	for _, page := range manual(t) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		examples += requireExamplesParse(t, page, string(text))
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			linked := text
			if match[1] != "" {
				linked, err = os.ReadFile(filepath.Join(filepath.Dir(page), match[1]))
				assert.NoError(t, err, page)
			}
			if match[2] != "" {
				assert.Regexp(t, `(?im)^#+ \W?`+strings.ReplaceAll(match[2], "-", `\W+`)+`\W?$`, string(linked), "%s links to %s", page, match[0])
			}
		}
	}
	assert.Greater(t, examples, 20)
}
