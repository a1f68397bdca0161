package audit

import (
	"fmt"
	"strings"
)

// listOf names the first few items and counts the rest.
func listOf[T any](items []T, name func(T) string) string {
	const most = 5
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("%d more", len(items)-most))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func (w *workload) title() string { return w.Kind + " " + w.Name }
