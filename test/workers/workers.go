// Package workers gives a test's server a known capacity that takes no CPU.
package workers

import (
	"net/http"
	"sync"
	"time"
)

// Serve serves count requests at a time, each for that long. It keeps the workers' time on a schedule,
// so that a busy machine delays replies without lowering the capacity.
func Serve(count int, each time.Duration) http.HandlerFunc {
	var lock sync.Mutex
	free, turn := make([]time.Time, count), 0
	return func(_ http.ResponseWriter, request *http.Request) {
		lock.Lock()
		done := time.Now().Add(max(0, time.Until(free[turn])) + each)
		free[turn], turn = done, (turn+1)%count
		lock.Unlock()
		select {
		case <-time.After(time.Until(done)):
		case <-request.Context().Done():
		}
	}
}
