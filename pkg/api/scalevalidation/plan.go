package scalevalidation

import (
	"encoding/json"
	"slices"
)

// Plan is a named load, or with no identifier the replay of one trace.
type Plan struct {
	Identifier         string          `json:"identifier,omitempty" doc:"As plans list shows it. Without it, the trace of the one persona is replayed once, or for load.duration."`
	Catalog            json.RawMessage `json:"catalog,omitempty" doc:"A version and plans, in place of the built-in catalog."`
	Adapt              bool            `json:"adapt,omitempty" doc:"Run the plan's shape on the protocols, decrypt state and personas that there are."`
	TimeScale          *float64        `json:"timeScale,omitempty" doc:"Rehearse with every phase's length multiplied by this."`
	RateScale          *float64        `json:"rateScale,omitempty" doc:"Rehearse with every number of agents multiplied by this."`
	KneeRPS            *float64        `json:"kneeRps,omitempty" doc:"The target's capacity. The default is the knee last stored on the workload."`
	OriginCA           string          `json:"originCa,omitempty" doc:"PEM CA of the server's own certificate, to tell whether a firewall opens TLS."`
	OriginFingerprint  string          `json:"originFingerprint,omitempty" doc:"SHA-256 of the server's own certificate, for the same."`
	Personas           []Persona       `json:"personas,omitempty" doc:"What agents act as. The default is the target alone."`
	HARKeepCredentials bool            `json:"harKeepCredentials,omitempty" doc:"Send the cookies and credentials that a trace recorded."`
}

// Persona has requests or a trace.
type Persona struct {
	Name     string    `json:"name"`
	Kind     string    `json:"kind" enum:"skin,mock,har,real_app,cloned"`
	Requests []Request `json:"requests,omitempty" doc:"A page, then its sub-resources. They have no weight."`
	HAR      Text      `json:"har,omitzero" doc:"The text of a HAR file."`
}

// Named reports whether there is a plan from a catalog.
func (p *Plan) Named() bool { return p != nil && p.Identifier != "" }

// AwaitsTrace reports whether a trace is still in its Secret.
func (p *Plan) AwaitsTrace() bool {
	return p != nil && slices.ContainsFunc(p.Personas, func(persona Persona) bool { return persona.HAR.unread() })
}
