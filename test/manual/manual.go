// Package manual finds the examples in the docs and the help, so that tests can run them.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/cmd"
)

// root is the checkout, as seen from a package in test/.
const root = "../.."

// Pages returns the text of the README and of each page in docs/, by path.
func Pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, root+"/README.md") {
		pages[path] = read(t, path)
	}
	return pages
}

// Blocks returns the fenced blocks of a page that are in one language.
func Blocks(page, language string) []string {
	return matches("(?ms)^```"+language+"\n(.*?)^```$", page)
}

// Examples returns what follows `kubectl scale-sentry` in each example, up to a pipe, a redirection or a comment.
func Examples(t *testing.T) []string {
	all := helpExamples(t)
	for _, page := range Pages(t) {
		all = append(all, commands(strings.Join(Blocks(page, "(?:sh|console)"), ""))...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func helpExamples(t *testing.T, path ...string) []string {
	streams, _, help, _ := genericiooptions.NewTestIOStreams()
	require.Zero(t, cmd.Execute(t.Context(), streams, append(path, "--help")))
	examples := commands(help.String())
	require.NotEmpty(t, examples, "the help of %v has examples", path)
	_, children, _ := strings.Cut(help.String(), "\nCommands:\n")
	for _, child := range matches(`(?m)^  ([a-z]\S*) `, children) {
		examples = append(examples, helpExamples(t, append(slices.Clone(path), child)...)...)
	}
	return examples
}

func commands(text string) []string {
	text = regexp.MustCompile(`\\\n *|Usage:\n.*`).ReplaceAllString(text, "")
	return matches(`(?m)^(?: *|\$ |.*\| )kubectl scale-sentry (.*?)(?: +[|>#].*)?$`, text)
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
