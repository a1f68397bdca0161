// Package servers starts real servers on loopback, for the tests and the benchmark of the load engine.
package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Name is what the certificates are for, besides 127.0.0.1.
const Name = "shop.test"

// Identity is a private CA, and a certificate from it that serves for both servers and clients. All is PEM.
type Identity struct{ CA, Cert, Key []byte }

// NewIdentity makes a CA and a certificate.
func NewIdentity(t testing.TB) Identity {
	root := &x509.Certificate{Subject: pkix.Name{CommonName: "Test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: Name}, DNSNames: []string{Name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	rootKey, leafKey := newKey(t), newKey(t)
	sign := func(template *x509.Certificate, key *ecdsa.PrivateKey) []byte {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		signed, err := x509.CreateCertificate(rand.Reader, template, root, key.Public(), rootKey)
		require.NoError(t, err)
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	}
	key, err := x509.MarshalPKCS8PrivateKey(leafKey)
	require.NoError(t, err)
	return Identity{CA: sign(root, rootKey), Cert: sign(leaf, leafKey), Key: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})}
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

// ServerConfig shows the certificate, and knows the CA of client certificates.
func (i Identity) ServerConfig(t testing.TB) *tls.Config {
	pair, err := tls.X509KeyPair(i.Cert, i.Key)
	require.NoError(t, err)
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(i.CA)
	return &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients}
}
