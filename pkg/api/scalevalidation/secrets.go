package scalevalidation

import "slices"

func (t Text) unread() bool { return t.SecretKeyRef != KeyRef{} }

// WithSecrets returns a copy of the spec in which each reference to a Secret has given way to what read returned.
func (s Spec) WithSecrets(read func(KeyRef) string) Spec {
	fill := func(text *Text) {
		if text.unread() {
			*text = Text{Value: read(text.SecretKeyRef)}
		}
	}
	fillHeaders := func(headers *[]Header) {
		*headers = slices.Clone(*headers)
		for i := range *headers {
			fill(&(*headers)[i].Text)
		}
	}
	fillRequests := func(requests *[]Request) {
		*requests = slices.Clone(*requests)
		for i := range *requests {
			fillHeaders(&(*requests)[i].Headers)
		}
	}
	fillHeaders(&s.Load.Headers)
	fillRequests(&s.Load.Requests)
	if s.Load.Plan != nil {
		s.Load.Plan = new(*s.Load.Plan)
		s.Load.Plan.Personas = slices.Clone(s.Load.Plan.Personas)
		for i := range s.Load.Plan.Personas {
			fill(&s.Load.Plan.Personas[i].HAR)
			fillRequests(&s.Load.Plan.Personas[i].Requests)
		}
	}
	if s.Target.TLS != nil {
		s.Target.TLS = new(*s.Target.TLS)
		fill(&s.Target.TLS.ClientCert)
		fill(&s.Target.TLS.ClientKey)
	}
	return s
}

// Secrets returns the names of the Secrets that the spec refers to.
func (s Spec) Secrets() (names []string) {
	s.WithSecrets(func(ref KeyRef) string {
		names = append(names, ref.Name)
		return ""
	})
	slices.Sort(names)
	return slices.Compact(names)
}
