package report

import (
	"io"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// WriteLeftovers lists what `cleanup` found.
func WriteLeftovers(w io.Writer, leftovers []api.Leftover) error {
	rows := [][]string{{"NAMESPACE", "OBJECT", "WHAT", "ACTION"}}
	for _, each := range leftovers {
		action := "remove"
		if each.Kept != "" {
			action = "keep: " + each.Kept
		}
		rows = append(rows, []string{each.Object.Namespace, each.Object.TypeName(), each.What, action})
	}
	page := newPage(w)
	page.table(rows)
	return page.flush()
}
