package servers

import (
	"context"
	"net/http"
	"time"
)

// Delay answers each request after length.
func Delay(length time.Duration) Behaviour {
	return func(context.Context, int64, string) bool {
		time.Sleep(length)
		return true
	}
}

// CutEvery cuts each request whose number is a multiple of period.
func CutEvery(period int64) Behaviour {
	return func(_ context.Context, n int64, _ string) bool { return n%period != 0 }
}

// NeverAnswer holds a request until its client gives up.
func NeverAnswer(ctx context.Context, _ int64, _ string) bool {
	<-ctx.Done()
	return false
}

// NeverEnd sends a body as fast as it can, until its client gives up.
func NeverEnd(writer http.ResponseWriter, _ *http.Request) {
	for block, err := make([]byte, 32<<10), error(nil); err == nil; {
		_, err = writer.Write(block)
	}
}
