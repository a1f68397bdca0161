package manifest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const (
	podYAML = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
	podJSON = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}`
)

func positions(documents []Document) (out []string) {
	for _, d := range documents {
		out = append(out, fmt.Sprintf("%s:%d %s", filepath.ToSlash(d.File), d.Line, d.Kind))
	}
	return out
}

func TestEveryWayOfSavingGivesTheSameObjects(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(podYAML, "\n", "\r\n"))
	require.NoError(t, err)
	for name, test := range map[string]struct {
		text  string
		lines []int
	}{
		"plain":            {podYAML, []int{1}},
		"BOM":              {"\uFEFF" + podYAML, []int{1}},
		"joined BOMs":      {"\uFEFF" + podYAML + "---\n\uFEFF" + podYAML, []int{1, 6}},
		"PowerShell":       {utf16, []int{1}},
		"Latin-1 comment":  {"# caf\xe9\n" + podYAML, []int{2}},
		"empty documents":  {"---\n# Source: x\n---\n\n---\n" + podYAML + "...\n---\nnull\n---\n{}\n", []int{6}},
		"Helm's preamble":  {"Pulled: chart:1\nDigest: sha256:0\n---\n" + podYAML, []int{4}},
		"List":             {"apiVersion: v1\nkind: List\nitems:\n- " + podJSON + "\n- " + podJSON, []int{4, 5}},
		"anchors":          {"apiVersion: v1\nkind: List\nitems:\n- &p " + podJSON + "\n- *p\n- <<: *p", []int{4, 5, 6}},
		"JSON":             {"\uFEFF\r\n\t" + podJSON, []int{2}},
		"JSON stream":      {podJSON + "\n" + podJSON, []int{1, 2}},
		"JSON array":       {"[\n" + podJSON + ",\n\n" + podJSON + "]", []int{2, 4}},
		"JSON List":        {"{\"items\": [\n" + podJSON + ",\n" + podJSON + `], "kind": "List", "note": "\ud83d\ude00"}`, []int{2, 3}},
		"JSON between ---": {podJSON + "\n---\n" + podJSON, []int{1, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := Parse("f", strings.NewReader(test.text))
			require.NoError(t, err)
			require.Len(t, documents, len(test.lines))
			for i, document := range documents {
				assert.Equal(t, test.lines[i], document.Line)
				assert.Equal(t, "v1 Pod", document.APIVersion+" "+document.Kind)
				assert.JSONEq(t, podJSON, string(document.JSON))
			}
		})
	}
}

func TestItemsOfATypedListTakeItsKind(t *testing.T) {
	documents, err := Parse("f", strings.NewReader(`{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"a"}}]}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"f:1 Pod"}, positions(documents))
}

func TestValuesAreThoseThatKubectlSends(t *testing.T) {
	text := podYAML + `data:
  values: [yes, "yes", No, off, 0644, 0x10, 1e3, 1.0, 1_000, ~, 2024-01-02, 50%, 1:30, !!str 5, !!binary aGk=, "<a>"]
  twice: {a: 1}
  twice: {b: 2}
  8080: port
  base: &base {a: 1, b: 1}
  more: &more {b: 2, c: 2}
  merged: {<<: [*base, *more], c: 3}
  late: {a: 9, <<: *base}
  block: |
    ---
    text
`
	want, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	documents, err := Parse("f", strings.NewReader(text))
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(documents[0].JSON))
}

func TestWholeNumbersWithAPointAreWholeNumbers(t *testing.T) {
	documents, err := Parse("f", strings.NewReader(`{"apiVersion":"v1","kind":"Pod","replicas":5.0}`))
	require.NoError(t, err)
	assert.Contains(t, string(documents[0].JSON), `"replicas":5}`)
}

func TestReadEndsWithItsContext(t *testing.T) {
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Read(ctx, Sources{Paths: []string{"-"}, Stdin: silent})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	bomb, merges := podYAML+"a0: &a0 [x, x]\n", podYAML+"a0: &a0 {}\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	for _, test := range [][2]string{
		{podYAML + podYAML, "f:6: a second kind"},
		{"apiVersion: v1\nmetadata: {}", "f:1: the object has no kind"},
		{"kind: Pod\nmetadata: {}", "f:1: Pod has no apiVersion"},
		{podYAML + "spec:\n\tx: 1", "not tabs"},
		{podYAML + "spec: {{ .Values.spec }}", "helm template"},
		{podYAML + "spec: .inf", "f:5: .inf is no number"},
		{podYAML + "spec: &a [*a]", "an anchor contains itself"},
		{podYAML + "spec: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "200 levels"},
		{strings.Repeat("[", 300) + strings.Repeat("]", 300), "lists inside lists"},
		{"```yaml\n" + podYAML + "```", "Markdown fence"},
		{"kind:\u00a0Pod\nmetadata:\n  name: a", "no-break space"},
		{bomb, "aliases expand"},
		{merges, "aliases expand"},
	} {
		_, err := Parse("f", strings.NewReader(test[0]))
		assert.ErrorContains(t, err, test[1])
	}
}

func TestDecodeNamesTheField(t *testing.T) {
	var into struct {
		Spec struct {
			Replicas int32 `json:"replicas"`
		} `json:"spec"`
	}
	err := Document{File: "f", Line: 3, Kind: "Deployment", JSON: []byte(`{"spec":{"replicas":"2"}}`)}.Decode(&into)
	assert.EqualError(t, err, "f:3: Deployment spec.replicas: found string, expected a whole number (int32)")
}

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func TestReadTakesFoldersFilesAndStdin(t *testing.T) {
	inFolderWith(t, map[string]string{
		"d/a.YAML": podYAML, "d/sub/b.json": podJSON, "d/values.yaml": "replicas: 2", "d/README.md": "{{", "d/.git/c.yaml": "{{", "e.txt": podYAML,
	})
	documents, err := Read(t.Context(), Sources{Paths: []string{"d", "e.txt", "-"}, Stdin: strings.NewReader(podYAML)})
	require.NoError(t, err)
	assert.Equal(t, []string{"d/a.YAML:1 Pod", "d/sub/b.json:1 Pod", "e.txt:1 Pod", "stdin:1 Pod"}, positions(documents))

	_, err = Read(t.Context(), Sources{Paths: []string{"d/values.yaml", "-"}, Stdin: strings.NewReader("")})
	assert.EqualError(t, err, "d/values.yaml, stdin: found no object with an apiVersion and a kind")
}

func TestKustomizedObjectsPointAtTheirSource(t *testing.T) {
	inFolderWith(t, map[string]string{
		"base/kustomization.yaml": "resources: [pods.yaml]",
		"base/pods.yaml":          podYAML + "---\n" + strings.Replace(podYAML, "name: a", "name: ab", 1),
		"prod/kustomization.yaml": "\uFEFFresources: [../base]\r\nnamePrefix: prod-\r\nconfigMapGenerator: [{name: c}]",
	})
	documents, err := Read(t.Context(), Sources{Kustomization: "prod"})
	require.NoError(t, err)
	assert.Equal(t, []string{"base/pods.yaml:1 Pod", "base/pods.yaml:6 Pod", "prod/kustomization.yaml:1 ConfigMap"}, positions(documents))
	assert.JSONEq(t, strings.Replace(podJSON, `"a"`, `"prod-a"`, 1), string(documents[0].JSON))
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{podYAML, podJSON, "[" + podJSON + "]", "kind: List\nitems: [&a " + podJSON + ", {<<: *a}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := Parse("f", strings.NewReader(text))
		for _, document := range documents {
			require.True(t, json.Valid(document.JSON))
			require.Positive(t, document.Line)
		}
	})
}
