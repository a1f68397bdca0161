package fleet

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheOffsetFollowsDriftAndIgnoresLateLines(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	const offset, drift = 3 * time.Second, 20e-6
	var c clock
	for second := range 7200 {
		sent := time.Duration(second) * time.Second
		truth := offset + time.Duration(drift*float64(sent))
		delay := time.Millisecond + time.Duration(random.ExpFloat64()*20e6)
		if second >= 1000 && second < 1120 { // An outage: all of these come at its end.
			delay += time.Duration(1120-second) * time.Second
		}
		if c.add(sent+truth+delay, sent); second > 30 {
			require.InDelta(t, truth, c.offset, float64(15*time.Millisecond), "at %d s", second)
		}
	}
}
