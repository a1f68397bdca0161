package engine

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// resolveEvery is how old a list of addresses may get while connections are being opened.
const resolveEvery = 2 * time.Second

// addresses spreads connections over the addresses of a name, such as the pods of a headless Service.
// Any goroutine may use it.
type addresses struct {
	// name is host:port.
	name    string
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	lookups sync.WaitGroup

	mutex sync.Mutex
	// reached is the first address that answered. Only its family is used: a name such as localhost
	// also has an address of the other family, where often nothing listens.
	reached  netip.AddrPort
	known    []netip.Addr
	turn     int
	resolved time.Time
	// abandon is set while a lookup is under way.
	abandon context.CancelFunc
}

func newAddresses(name string) *addresses {
	return &addresses{name: name, lookup: net.DefaultResolver.LookupNetIP}
}

// next returns the address to dial, which is the name itself while none is known. It never waits.
func (a *addresses) next() string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.refresh()
	if len(a.known) == 0 {
		return a.name
	}
	a.turn++
	return netip.AddrPortFrom(a.known[a.turn%len(a.known)], a.reached.Port()).String()
}

// answered notes an address that took a connection.
func (a *addresses) answered(address net.Addr) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !a.reached.IsValid() {
		a.reached, _ = netip.ParseAddrPort(address.String())
		a.refresh()
	}
}

// keepFresh starts a lookup if one is due, so that the next connection does not get a stale address.
func (a *addresses) keepFresh() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.refresh()
}

func (a *addresses) refresh() {
	if !a.reached.IsValid() || a.abandon != nil || time.Since(a.resolved) < resolveEvery {
		return
	}
	network := "ip6"
	if a.reached.Addr().Is4() {
		network = "ip4"
	}
	ctx, cancel := context.WithCancel(context.Background())
	a.abandon = cancel
	a.lookups.Go(func() {
		defer cancel()
		host, _, _ := net.SplitHostPort(a.name)
		a.store(a.lookup(ctx, network, host))
	})
}

func (a *addresses) store(found []netip.Addr, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.abandon, a.resolved = nil, time.Now()
	// The old list outlives a resolver's hiccup, but not the name: its addresses may pass to others.
	if dns := (*net.DNSError)(nil); err != nil && (!errors.As(err, &dns) || !dns.IsNotFound) {
		return
	}
	for i, address := range found {
		found[i] = address.Unmap()
	}
	// Resolvers shuffle their answers, which would upset the turns.
	slices.SortFunc(found, netip.Addr.Compare)
	a.known = found
}

func (a *addresses) close() {
	a.mutex.Lock()
	if a.abandon != nil {
		a.abandon()
	}
	a.mutex.Unlock()
	a.lookups.Wait()
}
