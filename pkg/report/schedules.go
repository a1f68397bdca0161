package report

import (
	"fmt"
	"io"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// WriteSchedules prints the installed schedules.
func WriteSchedules(w io.Writer, format Format, schedules []api.Schedule) error {
	if format != Table {
		return WriteDocument(w, format, api.Schedules{FormatVersion: api.FormatVersion, Schedules: append([]api.Schedule{}, schedules...)})
	}
	p := newPage(w)
	if len(schedules) == 0 {
		p.line("No schedule is installed.")
		return p.flush()
	}
	minute := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format(minuteLayout)
	}
	rows := [][]string{{"NAMESPACE", "NAME", "TARGET", "SCHEDULE", "STATE", "LAST (UTC)", "VERDICT", "NEXT (UTC)"}}
	for _, s := range schedules {
		state := map[[2]bool]string{{false, false}: "waiting", {false, true}: "running", {true, false}: "suspended", {true, true}: "suspended, running"}[[2]bool{s.Suspended, s.Running}]
		rows = append(rows, dashes(s.Namespace, s.Name, s.Target, s.Schedule+" ("+s.TimeZone+")", state, minute(s.LastRunTime), string(s.LastVerdict), minute(s.NextRunTime)))
	}
	p.line(fmt.Sprintf("Installed schedules: %d", len(schedules)))
	p.columns(rows)
	return p.flush()
}
