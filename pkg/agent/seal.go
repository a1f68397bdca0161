package agent

import (
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/json"
	"fmt"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// A spec may hold tokens and keys, and anyone who can read pods can read their annotations.
// So it is sealed to a key that exists only in the memory of one agent.
const sealInfo = "scale-sentry load spec"

func newKey() (hpke.PrivateKey, error) { return hpke.DHKEM(ecdh.X25519()).GenerateKey() }

// Seal encrypts the spec for the agent that announced publicKey.
func Seal(spec load.Spec, publicKey []byte) ([]byte, error) {
	key, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(publicKey)
	if err != nil {
		return nil, fmt.Errorf("read the generator's key: %w", err)
	}
	plain, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(sealInfo), plain)
}

func unseal(sealed []byte, key hpke.PrivateKey) (load.Spec, error) {
	var spec load.Spec
	plain, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(sealInfo), sealed)
	if err != nil {
		return spec, fmt.Errorf("unseal the load spec: %w", err)
	}
	return spec, json.Unmarshal(plain, &spec)
}
