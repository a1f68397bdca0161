package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

func resolveLoadFlags(t *testing.T, args ...string) (load.Spec, load.Shape, error) {
	var flags loadFlags
	command := &cobra.Command{}
	flags.add(command)
	require.NoError(t, command.ParseFlags(args))
	return flags.resolve()
}

func flagFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "given")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestLoadFlagsShape(t *testing.T) {
	for args, want := range map[string]load.Shape{
		"":                            {Pattern: load.Constant},
		"--rps MAX":                   {Pattern: load.Constant, ClosedLoop: true},
		"--rps 0.5 --pattern poisson": {Pattern: load.Poisson, RPS: 0.5, Seed: 1},
		"--pattern spike --spike 1s:2s:30,5s:1s:40": {Pattern: load.Spike, Spikes: []load.SpikeWindow{
			{At: time.Second, Duration: 2 * time.Second, RPS: 30}, {At: 5 * time.Second, Duration: time.Second, RPS: 40},
		}},
	} {
		_, shape, err := resolveLoadFlags(t, strings.Fields(args)...)
		require.NoError(t, err)
		assert.Equal(t, want, shape)
	}
}

func TestLoadFlagsRequest(t *testing.T) {
	headers := flagFile(t, "\uFEFF# staging\r\nX-A: 1\r\n\r\nX-B:2, 3 \r\n")
	spec, _, err := resolveLoadFlags(t, "-H", "@"+headers, "-H", "X-C: a:b", "--body", "@"+flagFile(t, "\uFEFFraw\r\n"))
	require.NoError(t, err)
	assert.Equal(t, []load.Request{{
		Method: "POST", Body: []byte("\uFEFFraw\r\n"),
		Headers: []load.Header{{Name: "X-A", Value: "1"}, {Name: "X-B", Value: "2, 3"}, {Name: "X-C", Value: "a:b"}},
	}}, spec.Requests)
}

func TestLoadFlagsMix(t *testing.T) {
	spec, _, err := resolveLoadFlags(t, "-H", "X-V: all", "--mix", flagFile(t, `---
- &browse {Path: /, weight: 9, headers: {X-V: 1.10}}
- {<<: *browse, weight: 0}
---
---
method: put
path: /cart
body: {country: NO, on: 2027-01-02, 7: [1.5, true]}
`))
	require.NoError(t, err)
	assert.Equal(t, []load.Request{
		{Weight: 9, Path: "/", Headers: []load.Header{{Name: "X-V", Value: "1.10"}}},
		{
			Method: "PUT", Path: "/cart", Body: []byte(`{"7":[1.5,true],"country":"NO","on":"2027-01-02"}`),
			Headers: []load.Header{{Name: "Content-Type", Value: "application/json"}, {Name: "X-V", Value: "all"}},
		},
	}, spec.Requests)
}

func TestLoadFlagsMixAsJSON(t *testing.T) {
	spec, _, err := resolveLoadFlags(t, "--mix", flagFile(t, `[{"path": "\/a", "body": "\ud83d\ude00 \"\\"}]`))
	require.NoError(t, err)
	assert.Equal(t, []load.Request{{Method: "POST", Path: "/a", Body: []byte(`😀 "\`)}}, spec.Requests)
}

func TestLoadFlagsRefusals(t *testing.T) {
	mix := func(content string) []string { return []string{"--mix", flagFile(t, content)} }
	for want, args := range map[string][]string{
		"--rps must be a number":          {"--rps", "1,000"},
		"--end-rps needs --pattern Ramp":  {"--end-rps", "5"},
		"Step needs --step-duration":      {"--pattern", "step", "--step-rps", "5"},
		"AT:DURATION:RPS":                 {"--pattern", "spike", "--spike", "30:10:500"},
		"write it as 'Name: value'":       {"-H", "Bearer secret"},
		"a header's name":                 {"-H", "Bearer secret: x"},
		"line break":                      {"-H", "A: secret\r\nB: c"},
		"Content-Length differs":          {"-H", "Content-Length: 3"},
		"holds no PEM certificate":        {"--target-ca", flagFile(t, "secret")},
		"the file is empty":               {"--target-ca", flagFile(t, "")},
		"need --protocol grpc":            {"--grpc-service", "cart"},
		"package.Service/Method":          {"--protocol", "grpc", "--method", "POST"},
		"not valid JSON":                  {"--protocol", "grpc", "--method", "a.B/C", "--body", "{secret"},
		"not a descriptor set":            {"--protocol", "grpc", "--grpc-descriptors", flagFile(t, `syntax = "proto3";`)},
		`line 2: unknown field "url"`:     mix("- path: /\n- url: /secret"),
		"the path must start with /":      mix("- path: https://shop.test/?secret"),
		"the weight must be above 0":      mix("- weight: -1"),
		"headers must be a mapping":       mix("- headers: [secret]"),
		"no request with a weight":        mix("# nothing"),
		"nests more than 100 levels":      mix("- body: &a [*a]"),
		"cannot go with --method or --bo": append(mix("- path: /"), "--body", "x"),
	} {
		_, _, err := resolveLoadFlags(t, args...)
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "secret")
		}
	}
}
