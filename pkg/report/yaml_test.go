package report

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestYAMLHoldsWhatJSONDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	leaves := []any{
		nil, true, 0, 10_000_000, int64(1) << 60, 0.25, 1e-9, "", "no", "1e3", "12:30", "null", "2030-01-01", "a: b # c", "- x", "---", "...",
		"two\nlines", "ends\n", "ends twice\n\n", " leads\n  on", "\nbegins", "\ttab\nx", "a\u2028b\nc", "\u0085\x7f\x1b", "é日本😀",
	}
	var generate func(depth int) any
	generate = func(depth int) any {
		switch kind := random.IntN(3); {
		case depth > 0 && kind == 0:
			fields := map[string]any{}
			for range random.IntN(5) {
				fields[[]string{"a", "b", "c", "on", "x/y.z"}[random.IntN(5)]] = generate(depth - 1)
			}
			return fields
		case depth > 0 && kind == 1:
			items := make([]any, []int{0, 1, itemsPerPiece, itemsPerPiece + 1, 2 * itemsPerPiece}[random.IntN(5)])
			for i := range items {
				items[i] = generate(depth - 2)
			}
			return items
		default:
			return leaves[random.IntN(len(leaves))]
		}
	}
	for range 200 {
		document := map[string]any{"first": generate(4), "second": generate(3)}
		var text bytes.Buffer
		require.NoError(t, WriteDocument(&text, YAML, document))
		got, err := yaml.YAMLToJSONStrict(text.Bytes())
		require.NoError(t, err, text.String())
		want, err := json.Marshal(document)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
	}
}
