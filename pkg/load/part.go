package load

// Part is what became of the requests that were due in one phase of a Program and went by one lane.
type Part struct {
	Phase int `json:"phase"`
	Lane  int `json:"lane"`
	// Tally is a running total, and Latency is of this interval.
	Tally
	Latency Histogram `json:"latency,omitempty"`
}

// Tally is Counts with what tells the target's trouble from the generator's.
type Tally struct {
	Counts
	// Missed requests failed, or took longer than the SLO once they had been started.
	Missed int64 `json:"missed,omitempty"`
	// Late ones were delayed by a good part of the SLO, or left unsent, for want of CPU.
	Late int64 `json:"late,omitempty"`
}

// Plus adds two tallies.
func (t Tally) Plus(other Tally) Tally {
	return Tally{Counts: t.Counts.Plus(other.Counts), Missed: t.Missed + other.Missed, Late: t.Late + other.Late}
}

// Minus is what has been added since an earlier total.
func (t Tally) Minus(earlier Tally) Tally {
	return t.Plus(Tally{Counts{-earlier.Succeeded, -earlier.Failed, -earlier.Unsent}, -earlier.Missed, -earlier.Late})
}

// Offer is what came of a trial request in one protocol.
type Offer struct {
	Protocol Protocol `json:"protocol"`
	Trial    Trial    `json:"trial"`
	// Chain is the certificates that were shown, in DER, the server's own first.
	Chain [][]byte `json:"chain,omitempty"`
}

// Spoken reports whether an answer came in the protocol, whatever its status.
func (o Offer) Spoken() bool { return o.Trial.Class == "" || o.Trial.Class == Status }

// Share is one generator's part of a load: every Of-th request or cycle, from Index. The zero value is all.
type Share struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// Has reports whether the nth request or cycle belongs to the share.
func (s Share) Has(n int64) bool { return s.Of < 2 || n%int64(s.Of) == int64(s.Index) }

// Count is how many of total belong to the share.
func (s Share) Count(total int) int {
	of := max(1, s.Of)
	return (total + of - 1 - s.Index) / of
}
