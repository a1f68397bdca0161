package load

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
)

// Config returns the client configuration that t describes.
func (t TLS) Config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: t.Insecure, ServerName: t.ServerName}
	if len(t.CA) > 0 {
		if t.Insecure {
			return nil, errors.New("a CA was given, but verification is turned off; choose one")
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(t.CA) {
			return nil, errors.New("the CA holds no PEM certificate")
		}
	}
	if len(t.Cert) > 0 || len(t.Key) > 0 {
		pair, err := tls.X509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, fmt.Errorf("the client certificate and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if !t.NoSessionReuse {
		config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	}
	return config, nil
}
