package loop

import "time"

const (
	// bulkSize is a read or write that suggests a transfer bound by buffers or windows. Such a transfer
	// takes several turns, and a doze would hold up each. There is none for bulkMemory after one.
	bulkSize   = 16 << 10
	bulkMemory = time.Second
)

// volume remembers the transfers that are large enough to be slowed by the loop's rests.
type volume struct {
	// bulk is set if one of this turn reached bulkSize, and bulkAt is the end of the last such turn.
	bulk   bool
	bulkAt time.Time
	// saturated is set if one of this turn filled a buffer, so that even a pause would slow it.
	saturated bool
}

func (v *volume) add(bytes int, filled bool) {
	v.bulk = v.bulk || bytes >= bulkSize
	v.saturated = v.saturated || filled
}

func (v *volume) bulky(now time.Time) bool { return v.bulk || now.Sub(v.bulkAt) < bulkMemory }

func (v *volume) nextTurn() {
	if v.bulk {
		v.bulkAt = time.Now()
	}
	v.bulk, v.saturated = false, false
}
