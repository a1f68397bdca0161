package api

import "slices"

// FormatVersion is the version of the result document.
const FormatVersion = 1

// Result is the one document that a judging command prints. Sections that do not apply are absent.
type Result struct {
	FormatVersion int     `json:"formatVersion"`
	Verdict       Verdict `json:"verdict,omitempty"`
	// Reason is the one sentence that explains the verdict.
	Reason string `json:"reason,omitempty"`
	// Interrupted marks a run that a signal cut short.
	Interrupted bool `json:"interrupted,omitempty"`
	// Incomplete marks the result of a recording that stops before its run ended.
	Incomplete bool        `json:"incomplete,omitempty"`
	Run        *Run        `json:"run,omitempty"`
	ScaleUp    *ScaleUp    `json:"scaleUp,omitempty"`
	Traffic    *Traffic    `json:"traffic,omitempty"`
	Disruption *Disruption `json:"disruption,omitempty"`
	Chaos      *Chaos      `json:"chaos,omitempty"`
	Plan       *Plan       `json:"plan,omitempty"`
	Findings   []Finding   `json:"findings"`
	Audit      *Audit      `json:"audit,omitempty"`
	DryRun     *DryRun     `json:"dryRun,omitempty"`
	Detached   *Detached   `json:"detached,omitempty"`
	// Validation is the ScaleValidation that was run.
	Validation *ObjectRef `json:"validation,omitempty"`
	// Results has one for each manifest, where there were several.
	Results    []*Result   `json:"results,omitempty"`
	Comparison *Comparison `json:"comparison,omitempty"`
	// Timeline is for the formats that draw. It is absent where nothing was sent or injected.
	Timeline *Timeline `json:"-"`
	// FailOnWarn is --fail-on warn, for the formats that mark failures.
	FailOnWarn bool `json:"-"`
}

// NewResult returns a result with no verdict yet.
func NewResult() *Result {
	return &Result{FormatVersion: FormatVersion, Findings: []Finding{}}
}

// Judge raises the verdict to v, unless it is already as bad.
func (r *Result) Judge(v Verdict, reason string) {
	if v.Worse(r.Verdict) {
		r.Verdict, r.Reason = v, reason
	}
}

// Add appends a finding that leaves the verdict as it is.
func (r *Result) Add(findings ...Finding) {
	r.Findings = append(r.Findings, findings...)
}

// AddUnsaid is Add for the findings whose codes the result lacks. Each NotChecked is about something else.
func (r *Result) AddUnsaid(findings ...Finding) {
	said := r.Findings
	for _, finding := range findings {
		if finding.Code == NotChecked || !slices.ContainsFunc(said, func(f Finding) bool { return f.Code == finding.Code }) {
			r.Add(finding)
		}
	}
}

// Has reports whether the result has a finding with this code.
func (r *Result) Has(code Code) bool {
	return slices.ContainsFunc(r.Findings, func(finding Finding) bool { return finding.Code == code })
}

// ExitCode is that of the verdict. Leaving a run to the cluster succeeds with none.
func (r *Result) ExitCode() int {
	if r.Verdict == "" && (r.Detached != nil || len(r.Results) > 0) {
		return ExitOK
	}
	return r.Verdict.ExitCode(r.FailOnWarn)
}
