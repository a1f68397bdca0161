package plan

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func shipped(t *testing.T) *Catalog {
	catalog, err := BuiltIn()
	require.NoError(t, err)
	return catalog
}

// Each line of the ledger is a plan, its hash and the version that brought it. Lines are only ever added.
func TestPublishedPlansNeverChange(t *testing.T) {
	ledger, err := os.ReadFile("testdata/published.txt")
	require.NoError(t, err)
	catalog, perVersion := shipped(t), map[int]int{}
	for line := range strings.Lines(string(ledger)) {
		var identifier, hash string
		var version int
		_, err := fmt.Sscan(line, &version, &identifier, &hash)
		require.NoError(t, err)
		plan, err := catalog.Find(identifier)
		require.NoError(t, err, "a published plan is deprecated, never removed")
		assert.Equal(t, hash, plan.Hash, "a new shape for %s takes a new identifier, such as %[1]s-v2", identifier)
		perVersion[version]++
	}
	assert.Len(t, catalog.Plans, strings.Count(string(ledger), "\n"), "add the new plan to the ledger")
	// A release adds its line here, so that a later plan cannot join its version.
	assert.Equal(t, map[int]int{1: 15}, perVersion, "a new plan raises the catalog's version")
	assert.Len(t, perVersion, catalog.Version)
}

func TestEachPlanFillsTheTimeInItsName(t *testing.T) {
	for _, plan := range shipped(t).Plans {
		assert.Equal(t, plan.DurationTotal, Duration(plan.Outline().Length()), plan.Identifier)
		assert.Contains(t, plan.Identifier, "-"+strings.ToUpper(plan.DurationTotal.String()))
	}
}

func TestWhatEachPlanMeasures(t *testing.T) {
	want := map[string]Purpose{
		"CAP-FIND-KNEE-30M": {Stages: []int{1, 2, 3, 4, 5}}, "STR-CONNECTION-FLOOD-10M": {Stages: []int{1, 2, 3, 4}},
		"STR-OVERLOAD-15M": {Burst: &Burst{1, 3}}, "SPIKE-RECOVERY-10X-2M": {Burst: &Burst{0, 1}}, "SPIKE-FLASH-CROWD-5M": {Burst: &Burst{0, 2}},
		"SOAK-ENDURANCE-24H": {Soak: new(1)}, "SOAK-WEEKEND-72H": {Soak: new(0)},
	}
	for _, plan := range shipped(t).Plans {
		assert.Equal(t, want[plan.Identifier], plan.Purpose(), plan.Identifier)
		assert.Equal(t, plan.Identifier == "CAP-FIND-KNEE-30M", plan.FindsCapacity())
	}
}

const own = `version: 2
plans:
  - identifier: OWN-1M
    duration_total: 1m
    cycle_interval_seconds: 1
    slo_target_p99_seconds: 0.2
    phases:
      - {name: a, duration: 60s, pattern: linear, target: {k6: 10}}
`

func TestAPlanHasOneHashHoweverItIsWritten(t *testing.T) {
	want, err := Parse([]byte(own))
	require.NoError(t, err)
	asJSON, err := json.Marshal(want)
	require.NoError(t, err)
	for _, text := range []string{
		string(asJSON), strings.ReplaceAll(own, "\n", "\r\n"), "---\n# ours\n---\n" + own + "---\n", strings.ToUpper(strings.Replace(own, "name: a", "name: 'Z'", 1)),
		strings.Replace(own, "60s", "1 m", 1), own + "    description: Words are no part of the load.\n    protocol_mix: {h1: 1.0, h2: 0}\n",
	} {
		got, err := Parse([]byte(strings.Replace(text, "'Z'", "a", 1)))
		require.NoError(t, err, text)
		assert.Equal(t, want.Plans[0].Hash, got.Plans[0].Hash, text)
	}
}

func TestLintNamesThePlanTheFieldAndTheCause(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(own, from, to, 1) }
	for text, want := range map[string]string{
		changed("60s", "61s"):                                        "plan OWN-1M: the phases take 1m1s, which exceeds duration_total, 1m",
		changed("60s", "60"):                                         "phase 1 (a): duration must be a time with its unit",
		changed("linear", "zigzag"):                                  "pattern must be one of",
		changed("linear", "sinusoidal"):                              "has target_min and target_max",
		changed("k6: 10", "k6: -1"):                                  "must be between 0 and",
		changed("k6: 10", "k6: 0"):                                   "no phase has any agents",
		changed("k6: 10", "k6: many"):                                "k6: found string",
		changed("k6", "jmeter"):                                      `plan OWN-1M: unknown field "jmeter"`,
		changed("seconds: 1", "seconds: 0"):                          "needs agent_target_strategy: har_replay_only",
		changed("version: 2", ""):                                    "version: a catalog needs one",
		own + "    protocol_mix: {h2: 0.5, h3: 0.6}":                 "protocol_mix must sum to 1, not 1.1",
		own + "    persona_mix: {synthetic_archetypes: {skin: 0.5}}": "synthetic_archetypes must sum to 1",
		own + "    persona_mix: {cloned_weight: 0.5}":                "cloned_weight must sum to 1",
		own + "    prerequisite: OWN-1M":                             "prerequisite leads in a circle",
		own + "    deprecated: true\n    replaced_by: GONE":          `replaced_by names "GONE"`,
		own + "    duration_total: 2m":                               "already set",
		own + own[strings.Index(own, "  - id"):]:                     "taken by an earlier plan",
		own + "---\n" + own:                                          "more than one YAML document",
		"# nothing":                                                  "it is empty",
	} {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(own)
	f.Fuzz(func(t *testing.T, text string) {
		if catalog, err := Parse([]byte(text)); err == nil {
			for _, plan := range catalog.Plans {
				assert.NoError(t, plan.Purpose().Check(len(plan.Phases)))
			}
		}
	})
}
