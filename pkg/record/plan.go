package record

import (
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

// Plan names the plan whose program is the Load's shape. It comes again once the target has been probed.
type Plan struct {
	// Header has no figures.
	Header  api.Plan     `json:"header"`
	Purpose plan.Purpose `json:"purpose"`
}

func (*Plan) kind() string { return "plan" }
