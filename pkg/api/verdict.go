// Package api holds the documents that users read and write.
package api

import "slices"

// Verdict is the outcome of a judging command.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "Pass"
	Warn         Verdict = "Warn"
	Inconclusive Verdict = "Inconclusive"
	Fail         Verdict = "Fail"
	Error        Verdict = "Error"
)

// The exit codes.
const (
	ExitOK           = 0
	ExitFail         = 1
	ExitError        = 2
	ExitInconclusive = 3
	ExitInterrupted  = 130
)

// Worse reports whether v outranks other when one run has grounds for both.
// A fault that was shown outranks a question that stayed open.
func (v Verdict) Worse(other Verdict) bool {
	order := []Verdict{Pass, Warn, Inconclusive, Fail, Error}
	return slices.Index(order, v) > slices.Index(order, other)
}

// ExitCode is the process's exit code for the verdict.
func (v Verdict) ExitCode(failOnWarn bool) int {
	switch {
	case v == Pass, v == Warn && !failOnWarn:
		return ExitOK
	case v == Fail, v == Warn:
		return ExitFail
	case v == Inconclusive:
		return ExitInconclusive
	default:
		return ExitError
	}
}
