package plan

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// State is whether a firewall on the path opens TLS.
type State string

// The states. Only a plan has AnyState.
const (
	AnyState   State = "any"
	DecryptOn  State = "decrypt-on"
	DecryptOff State = "decrypt-off"
)

// Origin is what the user knows of the certificate that the server itself shows. At most one field is set.
type Origin struct {
	CA *x509.CertPool
	// Fingerprint is the SHA-256 of the certificate.
	Fingerprint []byte
}

// state compares the certificates that were seen with the origin's. Its error says why that tells nothing.
func (o Origin) state(offers []load.Offer) (state State, err error) {
	for _, offer := range offers {
		seen, err := o.stateOf(offer.Chain)
		if err != nil {
			return "", err
		}
		if state != "" && seen != state {
			return "", errors.New("the origin's certificate is seen on some connections and not on others")
		}
		state = seen
	}
	return state, nil
}

func (o Origin) stateOf(chain [][]byte) (State, error) {
	switch {
	case len(chain) == 0:
		return "", errors.New("the URL has no TLS")
	case o.Fingerprint != nil:
		if seen := sha256.Sum256(chain[0]); bytes.Equal(seen[:], o.Fingerprint) {
			return DecryptOff, nil
		}
		return DecryptOn, nil
	case o.CA == nil:
		return "", errors.New("neither --origin-ca nor --origin-fingerprint says what the origin's own certificate is")
	}
	certificates, err := x509.ParseCertificates(bytes.Join(chain, nil))
	if err != nil || len(certificates) == 0 {
		return "", errors.New("the certificate that was seen cannot be read")
	}
	options := x509.VerifyOptions{Roots: o.CA, Intermediates: x509.NewCertPool()}
	for _, certificate := range certificates[1:] {
		options.Intermediates.AddCert(certificate)
	}
	switch _, err := certificates[0].Verify(options); {
	case err == nil:
		return DecryptOff, nil
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return DecryptOn, nil
	default:
		return "", err
	}
}

// ParseCA reads the origin's CA from PEM. No text gives none.
func ParseCA(pem string) (*x509.CertPool, error) {
	if pem == "" {
		return nil, nil
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(pem)) {
		return nil, errors.New("holds no PEM certificate")
	}
	return pool, nil
}

// ParseFingerprint takes it as openssl and browsers print it, with or without a label. No text gives none.
func ParseFingerprint(text string) ([]byte, error) {
	if text == "" {
		return nil, nil
	}
	text = strings.ToLower(text[strings.LastIndex(text, "=")+1:])
	fingerprint, err := hex.DecodeString(strings.NewReplacer("sha256:", "", ":", "", " ", "").Replace(text))
	if err != nil || len(fingerprint) != sha256.Size {
		return nil, errors.New("must be 64 hexadecimal digits, as from: openssl x509 -in cert.pem -noout -fingerprint -sha256")
	}
	return fingerprint, nil
}
