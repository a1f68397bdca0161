package analyze

import (
	"fmt"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Generators may start maxSkew apart, or maxSkewPercent of the load's length if that is more.
const (
	maxSkew        = 2 * time.Second
	maxSkewPercent = 1
)

// judgeStart reports whether the generators started together, so that their shares added up to the load.
func (a *Analysis) judgeStart(result *api.Result) bool {
	segment := a.measured()
	for _, part := range segment.shares {
		if late := part.start() - segment.start(); late > max(maxSkew, a.loadLength()/100*maxSkewPercent) {
			a.conclude(result, api.Inconclusive, "The generators did not start together.", api.Finding{
				Code:    GeneratorLimited,
				Message: fmt.Sprintf("Generator %s started %s after the first: its command was slow to reach it.", part.generator.name, spoken(late)),
			})
			return false
		}
	}
	return true
}
