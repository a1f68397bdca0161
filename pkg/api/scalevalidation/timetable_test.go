package scalevalidation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheNextRunFollowsTheZone(t *testing.T) {
	// Berlin's clocks go forward in the night after this.
	saturday := time.Date(2027, time.March, 27, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ schedule, zone, want string }{
		{"30 4 * * *", "", "2027-03-28T04:30:00Z"},
		{"30 4 * * *", "Europe/Berlin", "2027-03-28T02:30:00Z"},
		{"30 2 * * *", "Europe/Berlin", "2027-03-29T00:30:00Z"},
		{" CRON_TZ=Asia/Tokyo  0 9\t* * MON ", "", "2027-03-29T00:00:00Z"},
		{"@Daily", "America/New_York", "2027-03-28T04:00:00Z"},
		{"@every 90m", "", "2027-03-27T13:30:00Z"},
		{"0 0 29 2 *", "", "2028-02-29T00:00:00Z"},
	} {
		timetable, problems := Spec{Schedule: c.schedule, TimeZone: c.zone}.Timetable()
		require.Empty(t, problems, c.schedule)
		assert.Equal(t, c.want, timetable.Next(saturday).UTC().Format(time.RFC3339), c.schedule)
	}
}

func TestABadScheduleIsAProblem(t *testing.T) {
	for _, c := range [][2]string{
		{"TZ=UTC"}, {"CRON_TZ="}, {"TZ=UTC TZ=UTC"}, {"* * * *"}, {"0 * * * * *"}, {"61 * * * *"}, {"*/0 * * * *"}, {"0 0 30 2 *"},
		{"@every"}, {"@every 0s"}, {"@every -5m"}, {"@every 1d"}, {"@reboot"},
		{"@daily", "Mars/Olympus"}, {"@daily", "Local"}, {"TZ=UTC @daily", "Asia/Tokyo"},
	} {
		timetable, problems := Spec{Schedule: c[0], TimeZone: c[1]}.Timetable()
		assert.Nil(t, timetable, c)
		if assert.NotEmpty(t, problems, c) {
			assert.True(t, problems[0].InSchedule())
		}
	}
}

func FuzzTimetable(f *testing.F) {
	f.Add("CRON_TZ=UTC 1-5/2 * ? JAN *", "")
	f.Add("@every 1h", "Asia/Tokyo")
	f.Fuzz(func(t *testing.T, schedule, zone string) {
		now := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
		if timetable, _ := (Spec{Schedule: schedule, TimeZone: zone}).Timetable(); timetable != nil {
			require.True(t, timetable.Next(now).After(now))
		}
	})
}
