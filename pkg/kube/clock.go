package kube

import (
	"net/http"
	"sync"
	"time"
)

// ServerClock tells the API server's time from the Date of its replies, so that timestamps from the
// cluster can be placed on this machine's monotonic clock however wrong its wall clock is.
type ServerClock struct {
	lock sync.Mutex
	// The server's time was at least server when this machine's was local.
	server, local time.Time
}

// Now is the server's time: at most a second behind it, and closer with every reply.
func (c *ServerClock) Now() time.Time {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.server.IsZero() {
		return time.Now().UTC()
	}
	return c.server.Add(time.Since(c.local))
}

func (c *ServerClock) observe(date time.Time) {
	c.lock.Lock()
	defer c.lock.Unlock()
	// A Date is cut to the second and then travels, so the one that is furthest ahead is the truest.
	if c.server.IsZero() || date.After(c.server.Add(time.Since(c.local))) {
		c.server, c.local = date, time.Now()
	}
}

func (c *ServerClock) wrap(next http.RoundTripper) http.RoundTripper { return dateReader{next, c} }

type dateReader struct {
	next  http.RoundTripper
	clock *ServerClock
}

func (d dateReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			d.clock.observe(date)
		}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport to cancel a request.
func (d dateReader) WrappedRoundTripper() http.RoundTripper { return d.next }
