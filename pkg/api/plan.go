package api

import "time"

// Plan is the named load that was run, and its figures. Two results had the same load when their
// hashes agree and neither is adapted.
type Plan struct {
	Identifier     string `json:"identifier"`
	CatalogVersion int    `json:"catalogVersion"`
	// Hash is "sha256:" and the digest of the fields that decide the load and the verdict.
	Hash string `json:"hash"`
	// Adapted means that the load was not the plan's own, and Adaptations says how.
	Adapted     bool     `json:"adapted"`
	Adaptations []string `json:"adaptations,omitempty"`
	// Rehearsal means that time or rate was scaled.
	Rehearsal bool `json:"rehearsal,omitempty"`
	// CapacityRPS is the knee that a plan relative to capacity was scaled to.
	CapacityRPS float64 `json:"capacityRps,omitempty"`
	// DecryptState is decrypt-on or decrypt-off, where it was probed.
	DecryptState string  `json:"decryptState,omitempty"`
	SLOP99Ms     float64 `json:"sloP99Ms,omitempty"`
	// Personas is empty where the target was the only one.
	Personas []string `json:"personas,omitempty"`

	Phases    []PlanPhase    `json:"phases,omitempty"`
	Protocols []PlanProtocol `json:"protocols,omitempty"`
	// Knee is absent where the plan looks for none or found none. NoKnee then says why none was found.
	Knee     *Knee     `json:"knee,omitempty"`
	NoKnee   string    `json:"noKnee,omitempty"`
	Recovery *Recovery `json:"recovery,omitempty"`
	Drift    *Drift    `json:"drift,omitempty"`
}

// PlanPhase is the requests that were due in one phase.
type PlanPhase struct {
	Name      string  `json:"name"`
	Pattern   string  `json:"pattern"`
	AtSeconds float64 `json:"atSeconds"`
	Seconds   float64 `json:"seconds"`
	// Stage marks a phase that holds one rate: a point on the curve of latency against rate.
	Stage bool `json:"stage,omitempty"`
	// Overload marks a phase that is meant to overwhelm the target, and is not judged.
	Overload bool `json:"overload,omitempty"`
	// Agents is the count at the phase's end, and OfferedRPS the mean rate that was scheduled.
	Agents     int     `json:"agents"`
	OfferedRPS float64 `json:"offeredRps"`
	// GeneratorLimited means that the figures say more of the generator than of the target.
	GeneratorLimited bool `json:"generatorLimited,omitempty"`
	PlanFigures
}

// PlanProtocol is the requests that went by one protocol: h1, h2 or h3.
type PlanProtocol struct {
	Protocol string `json:"protocol"`
	PlanFigures
}

// PlanFigures is what became of a part of a plan's requests. Scheduled = Succeeded + Failed + Unsent.
type PlanFigures struct {
	Scheduled int64 `json:"scheduled"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Unsent    int64 `json:"unsent"`
	// RPS is the rate of the requests that succeeded.
	RPS       float64      `json:"rps"`
	LatencyMs *Percentiles `json:"latencyMs,omitempty"`
}

// Knee is the load at which the target stopped keeping up.
type Knee struct {
	Agents int     `json:"agents"`
	RPS    float64 `json:"rps"`
	// Below names the last stage that it kept up with, if any, and Above the first that it did not.
	Below string `json:"below,omitempty"`
	Above string `json:"above,omitempty"`
}

// Recovery is how the target came back from a burst.
type Recovery struct {
	// Seconds runs from the end of the peak until requests were served well for good. It is absent if they never were.
	Seconds *float64 `json:"seconds,omitempty"`
	// BaselineP99Ms is from before the burst, and LimitMs the p99 that counts as recovered.
	BaselineP99Ms float64 `json:"baselineP99Ms"`
	LimitMs       float64 `json:"limitMs"`
}

// Drift compares the end of a soak with its beginning, at the same load.
type Drift struct {
	First PlanFigures `json:"first"`
	Last  PlanFigures `json:"last"`
	// P50Percent and P99Percent are the rise from First to Last.
	P50Percent float64 `json:"p50Percent"`
	P99Percent float64 `json:"p99Percent"`
}

// StoredKnee is the capacity that plans on a workload are relative to.
type StoredKnee struct {
	RPS     float64   `json:"rps"`
	FoundAt time.Time `json:"foundAt"`
}
