package edge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChoose(t *testing.T) {
	plain := Rule{Host: "shop.test", Path: "/api", Ours: true, Address: "192.0.2.1", Port: 80}
	with := func(edit func(*Rule)) Rule {
		rule := plain
		edit(&rule)
		return rule
	}
	secure := with(func(r *Rule) { r.Port, r.TLS = 8443, true })
	anyHost := with(func(r *Rule) { r.Host = "" })
	admin := with(func(r *Rule) { r.Path, r.Ours = "/api/admin", false })

	for name, c := range map[string]struct {
		rules []Rule
		want  Want
		// way is the address to dial and the URL's authority; empty means an error.
		way string
	}{
		"the route's host":             {[]Rule{plain, secure}, Want{}, "192.0.2.1:80 shop.test"},
		"the listener for https":       {[]Rule{plain, secure}, Want{Scheme: "https"}, "192.0.2.1:8443 shop.test:8443"},
		"the Service's port is a hint": {[]Rule{plain}, Want{Port: 9898, PortIsHint: true}, "192.0.2.1:80 shop.test"},
		"a wildcard":                   {[]Rule{with(func(r *Rule) { r.Host = "*.shop.test" })}, Want{}, "192.0.2.1:80 scale-sentry.shop.test"},
		"a host under a wildcard":      {[]Rule{with(func(r *Rule) { r.Host = "*.shop.test" })}, Want{Host: "EU.shop.test"}, "192.0.2.1:80 EU.shop.test"},
		"the edge's own Service":       {[]Rule{plain}, Want{Host: "edge.infra.svc", Port: 8000, PortIsHint: true}, "edge.infra.svc:8000 shop.test:8000"},
		"the edge, for any host":       {[]Rule{anyHost}, Want{Host: "edge.infra.svc.cluster.local"}, "edge.infra.svc.cluster.local:80 edge.infra.svc.cluster.local"},
		"a name, for any host":         {[]Rule{anyHost}, Want{Host: "shop.test"}, "192.0.2.1:80 shop.test"},
		"an IPv6 edge":                 {[]Rule{with(func(r *Rule) { r.Host, r.Address = "", "2001:db8::1" })}, Want{}, "[2001:db8::1]:80 [2001:db8::1]"},
		"a path below the prefix":      {[]Rule{plain, admin}, Want{Paths: []string{"/api/admins"}}, "192.0.2.1:80 shop.test"},

		"a path of another backend": {[]Rule{plain, admin}, Want{Paths: []string{"/api/x", "/api/admin/users"}}, ""},
		"half a segment":            {[]Rule{plain}, Want{Paths: []string{"/apis"}}, ""},
		"a host of another backend": {[]Rule{anyHost, with(func(r *Rule) { r.Ours = false })}, Want{Host: "shop.test"}, ""},
		"a loopback address":        {[]Rule{with(func(r *Rule) { r.Address = "localhost" })}, Want{}, ""},
		"no route":                  {[]Rule{admin}, Want{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			way, err := Choose(c.rules, c.want)
			if c.way == "" {
				require.Error(t, err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.way, way.Dial+" "+way.Authority)
		})
	}
}
