package scalevalidation

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// mostProblems keeps the answer to a file that is all wrong short, and quick.
	mostProblems = 20
	// mostQuoted is how much of a user's word a message repeats, and how long a word can be to get a suggestion.
	mostQuoted = 80
)

// Problem is one thing that is wrong with a validation.
type Problem struct {
	// Path is the field, as in spec.load.profile.spikes[0].rps.
	Path, Message string
}

func (p Problem) Error() string { return p.Path + ": " + p.Message }

// InSchedule reports whether the problem is with when the validation runs.
func (p Problem) InSchedule() bool { return p.Path == schedulePath || p.Path == timeZonePath }

// Problems is all that is wrong with a validation.
type Problems []Problem

func (p *Problems) add(path, format string, args ...any) {
	if !p.full() {
		*p = append(*p, Problem{path, fmt.Sprintf(format, args...)})
	}
}

func (p *Problems) addError(path string, err error) {
	if err != nil {
		p.add(path, "%v", err)
	}
}

func (p Problems) full() bool { return len(p) >= mostProblems }

// nearest returns the word that a typist most likely meant, or "".
func nearest(typed string, words []string) (best string) {
	if len(typed) > mostQuoted {
		return ""
	}
	typed = strings.ToLower(typed)
	least := max(2, len(typed)/3) + 1
	for _, word := range words {
		lower := strings.ToLower(word)
		distance := levenshtein.ComputeDistance(typed, lower)
		if len(typed) >= 3 && (strings.HasPrefix(lower, typed) || strings.HasSuffix(lower, typed)) {
			distance = min(distance, 2)
		}
		if distance < least {
			best, least = word, distance
		}
	}
	return best
}

// oneOf names what is allowed, after the likeliest.
func oneOf(typed string, words []string) string {
	if meant := nearest(typed, words); meant != "" {
		return fmt.Sprintf("did you mean %s?", meant)
	}
	return "use one of " + strings.Join(words, ", ")
}
