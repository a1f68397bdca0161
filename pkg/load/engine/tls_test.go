package engine

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func withTLS(kinds []servers.Kind) []servers.Kind {
	return slices.DeleteFunc(kinds, func(kind servers.Kind) bool { return !kind.TLS })
}

func TestCertificatesAreVerified(t *testing.T) {
	eachKind(t, withTLS(servers.Kinds()), func(t *testing.T, kind servers.Kind) {
		spec := servers.Start(t, kind, nil, servers.Options{}).Spec
		class := func(options load.TLS) load.FailureClass {
			spec := spec
			spec.TLS = options
			return try(t, spec).Class
		}
		assert.Equal(t, load.TLSFailed, class(load.TLS{}))
		assert.Equal(t, load.TLSFailed, class(load.TLS{CA: spec.TLS.CA, ServerName: "other.test"}))
		assert.Empty(t, class(load.TLS{CA: spec.TLS.CA, ServerName: servers.Name}))
		assert.Empty(t, class(load.TLS{Insecure: true}))
	})
}

func TestClientCertificate(t *testing.T) {
	eachKind(t, withTLS(servers.Kinds()), func(t *testing.T, kind servers.Kind) {
		server := servers.Start(t, kind, nil, servers.Options{TLS: func(config *tls.Config) { config.ClientAuth = tls.RequireAndVerifyClientCert }})
		trial := try(t, server.Spec)
		assert.Equal(t, load.TLSFailed, trial.Class, trial.Detail)
		server.Spec.TLS.Cert, server.Spec.TLS.Key = server.Identity.Cert, server.Identity.Key
		assert.Empty(t, try(t, server.Spec).Class)
	})
}

func TestNamesAndSessionReuse(t *testing.T) {
	eachKind(t, withTLS(servers.HTTPKinds()), func(t *testing.T, kind servers.Kind) {
		seen := func(change func(*load.Spec)) map[string]int {
			var seen tally
			spec := servers.StartHTTP(t, kind, func(_ http.ResponseWriter, request *http.Request) {
				seen.add(fmt.Sprint(request.Host, " ", request.TLS.ServerName, " ", request.TLS.DidResume))
			}, servers.Options{}).Spec
			spec.Connections, spec.Renewal = 1, load.RenewPerRequest
			change(&spec)
			send(t, spec, steady(3, 3*time.Millisecond))
			return seen.read()
		}
		assert.Equal(t, map[string]int{"shop.test:8 shop.test false": 1, "shop.test:8 shop.test true": 2}, seen(func(spec *load.Spec) {
			spec.Requests = []load.Request{{Headers: []load.Header{{Name: "host", Value: "shop.test:8"}}}}
		}))
		assert.Equal(t, map[string]int{"web.test shop.test false": 3}, seen(func(spec *load.Spec) {
			spec.Address, spec.URL = spec.URL[len("https://"):], "https://web.test"
			spec.TLS.ServerName, spec.TLS.NoSessionReuse = servers.Name, true
		}))
	})
}
