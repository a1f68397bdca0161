// Package plan holds named loads: the catalog, its rules, and how a plan becomes a load for one target.
package plan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Plan is one named load. Published hashes rest on its JSON: a new field must be absent when it is zero.
type Plan struct {
	Identifier   string `json:"identifier"`
	DisplayName  string `json:"display_name,omitempty"`
	Description  string `json:"description,omitempty"`
	Prerequisite string `json:"prerequisite,omitempty"`
	Deprecated   bool   `json:"deprecated,omitempty"`
	ReplacedBy   string `json:"replaced_by,omitempty"`
	// Hash is worked out when the catalog is read, whatever the file says.
	Hash string `json:"hash,omitempty"`
	Load
}

// Load is the part of a plan that decides what is sent and how it is judged.
type Load struct {
	DurationTotal Duration `json:"duration_total"`
	Phases        []Phase  `json:"phases"`
	// CycleSeconds is 0 where the trace sets the pace.
	CycleSeconds    *float64    `json:"cycle_interval_seconds"`
	Strategy        Strategy    `json:"agent_target_strategy"`
	PersonaMix      PersonaMix  `json:"persona_mix"`
	ProtocolMix     ProtocolMix `json:"protocol_mix"`
	TLSSessionReuse *bool       `json:"tls_session_reuse"`
	DecryptState    State       `json:"ngfw_state_required"`
	SLOP99Seconds   float64     `json:"slo_target_p99_seconds"`
}

// Phase is a stretch of a plan.
type Phase struct {
	Name      string     `json:"name"`
	Duration  Duration   `json:"duration"`
	Pattern   load.Curve `json:"pattern"`
	Target    *Target    `json:"target,omitempty"`
	TargetMin *Target    `json:"target_min,omitempty"`
	TargetMax *Target    `json:"target_max,omitempty"`
	// Period is the length of one wave of a sinusoidal phase. Without it, the phase is one wave.
	Period   Duration `json:"period,omitempty"`
	Overload bool     `json:"overload,omitempty"`
}

// Target is a number of agents. Capacity stands for as many k6 agents as send that share of the knee's rate.
type Target struct {
	Playwright int     `json:"playwright,omitempty"`
	K6         int     `json:"k6,omitempty"`
	Capacity   float64 `json:"capacity,omitempty"`
}

// PersonaMix is how cycles are shared between kinds of persona.
type PersonaMix struct {
	Archetypes      Archetypes `json:"synthetic_archetypes"`
	SyntheticWeight float64    `json:"synthetic_weight"`
	ClonedWeight    float64    `json:"cloned_weight"`
}

// Archetypes are the shares of the synthetic personas.
type Archetypes struct {
	Skin    float64 `json:"skin"`
	Mock    float64 `json:"mock"`
	HAR     float64 `json:"har"`
	RealApp float64 `json:"real_app"`
}

// ProtocolMix is how cycles are shared between protocols.
type ProtocolMix struct {
	H1 float64 `json:"h1,omitempty"`
	H2 float64 `json:"h2,omitempty"`
	H3 float64 `json:"h3,omitempty"`
}

// Strategy is how an agent chooses the persona of a cycle.
type Strategy string

// The strategies.
const (
	RoundRobinAll    Strategy = "round_robin_all"
	RoundRobinFirst5 Strategy = "round_robin_first_5"
	RandomEach       Strategy = "random_each_request"
	WeightedTop10    Strategy = "weighted_top10"
	WeightedCloned   Strategy = "weighted_cloned_70pct"
	PinnedFirst5     Strategy = "pinned_first_5"
	ReplayOnly       Strategy = "har_replay_only"
)

// Duration is written as 90s, 5m or 1h30m.
type Duration time.Duration

func (d Duration) String() string {
	text := strings.Replace(time.Duration(d).String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}

// MarshalJSON writes the shortest form.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// unreadable stands for a duration that could not be parsed, so that the rules can name its field.
const unreadable Duration = -1

// UnmarshalJSON takes any letter case and spacing.
func (d *Duration) UnmarshalJSON(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.NewReplacer(`"`, "", " ", "").Replace(string(text))))
	if *d = Duration(parsed); err != nil && string(text) != "null" {
		*d = unreadable
	}
	return nil
}

func (l Load) hash() string {
	text, _ := json.Marshal(l) // It came from JSON.
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// SLO is the p99 that passes.
func (l Load) SLO() time.Duration { return seconds(l.SLOP99Seconds) }

// Relative reports whether the plan needs the target's knee.
func (l Load) Relative() bool {
	for _, phase := range l.Phases {
		for _, target := range []*Target{phase.Target, phase.TargetMin, phase.TargetMax} {
			if target != nil && target.Capacity > 0 {
				return true
			}
		}
	}
	return false
}

// Lanes are the protocols that have a share.
func (m ProtocolMix) Lanes() (lanes []load.Lane) {
	for _, lane := range []load.Lane{{Protocol: load.HTTP1, Share: m.H1}, {Protocol: load.HTTP2, Share: m.H2}, {Protocol: load.HTTP3, Share: m.H3}} {
		if lane.Share > 0 {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

// ProtocolName is a protocol as a catalog spells it.
func ProtocolName(protocol load.Protocol) string {
	return strings.Replace(string(protocol), "http", "h", 1)
}

func (p Plan) category() string {
	category, _, _ := strings.Cut(strings.ToUpper(p.Identifier), "-")
	return category
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }
