package load

import "time"

// FailureTick is the resolution to which failures are timed.
const FailureTick = 100 * time.Millisecond

// Interval is what the engine reports once a second, or as a Program says, and once more at its end.
// Times count from the moment that the first request was due.
type Interval struct {
	// End is when the interval ended. It began at the End of the one before.
	End time.Duration `json:"end"`
	// Totals and Warmup are running totals, so a lost interval loses no count.
	// A request belongs to the warm-up if it was due during it.
	Totals   Counts `json:"totals"`
	Warmup   Counts `json:"warmup,omitzero"`
	InFlight int64  `json:"inFlight,omitempty"`
	// Activity is a running total too, and includes the warm-up.
	Activity Activity `json:"activity,omitzero"`
	// Slowest is the longest that any request outside the warm-up has taken so far, counted from its
	// start and not from its due time.
	Slowest time.Duration `json:"slowest,omitempty"`
	// Latency is of the requests outside the warm-up that ended in this interval, failed ones
	// included, each counted from its due time.
	Latency Histogram `json:"latency,omitempty"`
	// Lateness is the generator's own delay in starting those requests.
	Lateness Histogram `json:"lateness,omitempty"`
	// Failures are those of this interval, outside the warm-up.
	Failures []Failure `json:"failures,omitempty"`
	// Limits says what held the generator itself back in this interval.
	Limits []Limit `json:"limits,omitempty"`
	// Parts are those of a Program in which a request met its fate in this interval.
	Parts []Part `json:"parts,omitempty"`
}

// Counts are of requests whose fate is known. Each one is in exactly one of the three.
type Counts struct {
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Unsent    int64 `json:"unsent"`
}

// Scheduled is the number of requests counted.
func (c Counts) Scheduled() int64 { return c.Succeeded + c.Failed + c.Unsent }

// Plus adds two counts.
func (c Counts) Plus(other Counts) Counts {
	c.Succeeded += other.Succeeded
	c.Failed += other.Failed
	c.Unsent += other.Unsent
	return c
}

// Activity counts what the engine did on the way to its Counts.
type Activity struct {
	// Connections is how many were opened.
	Connections int64 `json:"connections,omitempty"`
	// Resent counts the times that a request went out again because the server had provably
	// not processed it.
	Resent int64 `json:"resent,omitempty"`
	// Queued counts the requests that waited for a ceiling on connections, concurrency or memory.
	// The wait is part of their latency.
	Queued int64 `json:"queued,omitempty"`
}

// Plus adds two totals.
func (a Activity) Plus(other Activity) Activity {
	a.Connections += other.Connections
	a.Resent += other.Resent
	a.Queued += other.Queued
	return a
}

// FailureClass is the way in which a request failed.
type FailureClass string

// The failure classes.
const (
	Refused     FailureClass = "refused"
	Reset       FailureClass = "reset"
	Timeout     FailureClass = "timeout"
	TLSFailed   FailureClass = "tls"
	Unreachable FailureClass = "unreachable"
	DNSFailed   FailureClass = "dns"
	Malformed   FailureClass = "protocol"
	Status      FailureClass = "status"
	GRPCStatus  FailureClass = "grpc"
	// NotServing is a gRPC health check that was answered with anything but SERVING.
	NotServing FailureClass = "not-serving"
	// BadRequest is only of a Trial: the gRPC method or message does not fit what reflection found.
	BadRequest FailureClass = "request"
)

// Failure counts the requests that failed in one way within one FailureTick.
type Failure struct {
	At    time.Duration `json:"at"`
	Class FailureClass  `json:"class"`
	// Code is the HTTP status or the gRPC code.
	Code  int   `json:"code,omitempty"`
	Count int64 `json:"count"`
}

// LimitCause is a resource of the generator that ran short.
type LimitCause string

// The causes.
const (
	LimitCPU         LimitCause = "cpu"
	LimitPorts       LimitCause = "ports"
	LimitFiles       LimitCause = "files"
	LimitMemory      LimitCause = "memory"
	LimitConcurrency LimitCause = "concurrency"
)

// LateAfter is how long the generator may delay a request before that counts as a LimitCPU.
const LateAfter = 50 * time.Millisecond

// Limit counts the requests that one cause left unsent or made late.
type Limit struct {
	Cause LimitCause `json:"cause"`
	Count int64      `json:"count"`
}

// Trial is the outcome of the one request that is sent before any load.
type Trial struct {
	// Class is empty if the request succeeded.
	Class FailureClass `json:"class,omitempty"`
	// Code is the HTTP status or the gRPC code, if a reply came.
	Code int `json:"code,omitempty"`
	// Connected tells a reply that never came from a connection that was never made.
	Connected bool `json:"connected,omitempty"`
	// Detail is the transport's own error. It holds nothing of the request's headers or query.
	Detail string `json:"detail,omitempty"`
	// Location is where a redirect pointed, without its credentials and query.
	Location string `json:"location,omitempty"`
	// Latency leaves out the time taken to connect.
	Latency time.Duration `json:"latency"`
}
