package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
)

func TestLinesComeOutInOrderAndOnce(t *testing.T) {
	var lines sequence
	var taken, asked []int64
	feed := func(now time.Duration, numbers ...int64) {
		for _, number := range numbers {
			due, from := lines.add(now, agent.Line{Number: number})
			for _, line := range due {
				taken = append(taken, line.Number)
			}
			if from > 0 {
				asked = append(asked, from)
			}
		}
	}
	feed(time.Hour, 1, 2, 2, 0, 5, 6, 3, 4, 5, 6, 7, 9, 10)
	assert.Equal(t, []int64{1, 2, 3, 4, 5, 6, 7}, taken)
	assert.Equal(t, []int64{3, 8}, asked)
	feed(time.Hour+repairLimit+1, 0, 8, 11)
	assert.Equal(t, []int64{9, 10, 11}, taken[7:], "a hole that is not filled stays")
}
