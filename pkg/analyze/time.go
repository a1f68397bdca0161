package analyze

import (
	"fmt"
	"math"
	"time"
)

// moment is a time on the recording's clock that may not have come yet.
type moment struct {
	at      time.Duration
	reached bool
}

// reach keeps the first time that it is given.
func (m *moment) reach(at time.Duration) {
	if !m.reached {
		*m = moment{at, true}
	}
}

// or is the moment's time, or otherwise if it has not come.
func (m moment) or(otherwise time.Duration) time.Duration {
	if m.reached {
		return m.at
	}
	return otherwise
}

// seconds rounds to the millisecond.
func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*1000) / 1000 }

func secondsPtr(d time.Duration) *float64 { return new(seconds(d)) }

// spoken is a measured time as messages give it.
func spoken(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }
