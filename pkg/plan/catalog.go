package plan

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

//go:embed catalog.yaml
var builtIn string

// Catalog is a set of plans. Its version rises when it gains one.
type Catalog struct {
	Version int    `json:"version"`
	Plans   []Plan `json:"plans"`
}

// BuiltIn returns the catalog that is part of the program.
func BuiltIn() (*Catalog, error) { return Parse([]byte(builtIn)) }

// Parse reads a catalog in YAML or JSON. Its error has a line for each broken rule.
func Parse(text []byte) (*Catalog, error) {
	document, err := oneDocument(text)
	if err != nil {
		return nil, err
	}
	var outline struct {
		Version int               `json:"version"`
		Plans   []json.RawMessage `json:"plans"`
	}
	if err := manifest.DecodeStrict(document, &outline); err != nil {
		return nil, fmt.Errorf("%w; a catalog has a version and plans", err)
	}
	if len(outline.Plans) == 0 || len(outline.Plans) > maxPlans {
		return nil, fmt.Errorf("plans: a catalog has between 1 and %d, not %d", maxPlans, len(outline.Plans))
	}
	catalog := &Catalog{Version: outline.Version, Plans: make([]Plan, len(outline.Plans))}
	var problems []error
	inFileTerms := strings.NewReplacer("json: ", "", "Load.", "")
	for i, raw := range outline.Plans {
		plan := &catalog.Plans[i]
		if err := manifest.DecodeStrict(raw, plan); err != nil {
			problems = append(problems, fmt.Errorf("%s: %s", plan.label(i), inFileTerms.Replace(err.Error())))
		}
		plan.normalize()
	}
	if problems == nil {
		problems = catalog.lint()
	}
	if problems != nil {
		return nil, errors.Join(problems...)
	}
	return catalog, nil
}

// oneDocument returns the file as JSON.
func oneDocument(text []byte) (found []byte, err error) {
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) && found == nil {
			return nil, errors.New("it is empty")
		} else if errors.Is(err, io.EOF) {
			return found, nil
		} else if err == nil {
			document, err = yaml.YAMLToJSONStrict(document)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w%s", err, manifest.SyntaxHint(text))
		case string(document) == "null":
		case found != nil:
			return nil, errors.New("it holds more than one YAML document; list every plan under one `plans`")
		default:
			found = document
		}
	}
}

// normalize spells out the defaults, so that a plan has one hash however it was written.
func (p *Plan) normalize() {
	if p.Strategy = keyword(p.Strategy); p.Strategy == "" {
		p.Strategy = RoundRobinAll
	}
	if p.DecryptState = keyword(p.DecryptState); p.DecryptState == "" {
		p.DecryptState = AnyState
	}
	if p.TLSSessionReuse == nil {
		p.TLSSessionReuse = new(true)
	}
	if p.ProtocolMix == (ProtocolMix{}) {
		p.ProtocolMix.H1 = 1
	}
	mix := &p.PersonaMix
	if mix.Archetypes == (Archetypes{}) {
		mix.Archetypes = Archetypes{0.25, 0.25, 0.25, 0.25}
	}
	if mix.SyntheticWeight == 0 && mix.ClonedWeight == 0 {
		if mix.SyntheticWeight = 1; p.Strategy == WeightedCloned {
			mix.SyntheticWeight, mix.ClonedWeight = 1-clonedShare, clonedShare
		}
	}
	for i := range p.Phases {
		p.Phases[i].Pattern = keyword(p.Phases[i].Pattern)
	}
	p.Hash = p.hash()
}

func keyword[Word Strategy | State | load.Curve](word Word) Word {
	return Word(strings.ToLower(strings.TrimSpace(string(word))))
}

func (p Plan) label(index int) string {
	if p.Identifier == "" {
		return fmt.Sprintf("plan %d", index+1)
	}
	return fmt.Sprintf("plan %.64s", p.Identifier)
}

// Find returns a plan by its identifier, in any letter case.
func (c *Catalog) Find(identifier string) (Plan, error) {
	if i := c.index(identifier); i >= 0 {
		return c.Plans[i], nil
	}
	return Plan{}, fmt.Errorf("the catalog has no plan %q; see: kubectl scale-sentry plans list", identifier)
}

func (c *Catalog) index(identifier string) int {
	return slices.IndexFunc(c.Plans, func(p Plan) bool { return strings.EqualFold(p.Identifier, identifier) })
}

// Current leaves out the deprecated plans.
func (c *Catalog) Current() *Catalog {
	return &Catalog{Version: c.Version, Plans: slices.DeleteFunc(slices.Clone(c.Plans), func(p Plan) bool { return p.Deprecated })}
}
