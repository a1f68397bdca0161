package scalevalidation

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // Our image and Windows have no zone files.

	"github.com/robfig/cron/v3"
)

const (
	schedulePath = "spec.schedule"
	timeZonePath = "spec.timeZone"
	scheduleHelp = `write five fields, as in "30 2 * * 1-5", a descriptor such as @daily, or "@every 6h"`
)

// Timetable is a schedule that can be kept.
type Timetable struct {
	// Cron has no time zone in it, as a CronJob demands.
	Cron string
	Zone *time.Location

	parsed cron.Schedule
}

// Timetable returns nil if the spec has no schedule.
func (s Spec) Timetable() (t *Timetable, p Problems) {
	fields := strings.Fields(s.Schedule)
	if len(fields) == 0 {
		return nil, nil
	}
	zone, zonePath := s.TimeZone, timeZonePath
	if prefix, name, _ := strings.Cut(fields[0], "="); prefix == "TZ" || prefix == "CRON_TZ" {
		if zone != "" && zone != name {
			p.add(schedulePath, "names the time zone %.*q, and timeZone another; keep one", mostQuoted, name)
		}
		zone, zonePath, fields = name, schedulePath, fields[1:]
	}
	t = &Timetable{Cron: strings.Join(fields, " ")}
	if strings.HasPrefix(t.Cron, "@") {
		t.Cron = strings.ToLower(t.Cron)
	}
	var err error
	// Local would mean one thing here and another in the cluster.
	if t.Zone, err = time.LoadLocation(cmp.Or(zone, "UTC")); err != nil || zone == "Local" {
		p.add(zonePath, "unknown time zone %.*q; use an IANA name, such as Europe/Berlin", mostQuoted, zone)
	}
	t.parse(&p)
	if len(p) > 0 {
		return nil, p
	}
	return t, nil
}

func (t *Timetable) parse(p *Problems) {
	// The parser panics on a time zone with nothing after it.
	if t.Cron == "" || strings.Contains(t.Cron, "=") {
		p.add(schedulePath, "a time zone comes once, before the schedule; for that, %s", scheduleHelp)
		return
	}
	var err error
	if t.parsed, err = cron.ParseStandard(t.Cron); err != nil {
		p.add(schedulePath, "%.*q is not a schedule (%.200v); %s", mostQuoted, t.Cron, err, scheduleHelp)
		return
	}
	// The parser would take any period below a second for one second.
	if period, err := time.ParseDuration(strings.TrimPrefix(t.Cron, "@every ")); err == nil && period < time.Second {
		p.add(schedulePath, "the period of @every must be at least 1s, not %s", period)
	}
	// It looks five years ahead, and from here those hold a 29 February.
	if t.parsed.Next(time.Date(2023, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		p.add(schedulePath, "%.*q names a date that never comes", mostQuoted, t.Cron)
	}
}

// Next is the first time after the given one at which a run is due.
func (t *Timetable) Next(after time.Time) time.Time { return t.parsed.Next(after.In(t.Zone)) }

func (t *Timetable) String() string { return t.Cron + " (" + t.Zone.String() + ")" }
