package assertion

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const mintedLife = 30 * time.Second

// GenerateKey makes a private Ed25519 key. Its id is the gateway's name, or "name/label" to tell its keys apart.
func GenerateKey(id string) (jose.JSONWebKey, error) {
	_, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return jose.JSONWebKey{}, err
	}
	key := jose.JSONWebKey{Key: private, KeyID: id, Algorithm: string(jose.EdDSA), Use: "sig"}
	_, err = algorithmOf(key)
	return key, err
}

// Minter signs assertions as one gateway. It is safe for concurrent use.
type Minter struct {
	gateway string
	signer  jose.Signer
}

// NewMinter takes a private Ed25519 or P-256 key.
func NewMinter(key jose.JSONWebKey) (*Minter, error) {
	algorithm, err := algorithmOf(key)
	if err != nil {
		return nil, err
	}
	if key.IsPublic() {
		return nil, fmt.Errorf("key %q is public: minting needs the private key", key.KeyID)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, new(jose.SignerOptions).WithType(Type))
	if err != nil {
		return nil, fmt.Errorf("key %q: %w", key.KeyID, err)
	}
	return &Minter{gateway: gatewayOf(key.KeyID), signer: signer}, nil
}

// Mint makes an assertion that is good for 30 seconds from now. Each request needs a new one, a retry too.
func (m *Minter) Mint(party Party, request Request, now time.Time) (string, error) {
	minted := claims{
		Claims: jwt.Claims{
			Issuer:   m.gateway,
			Subject:  party.ID,
			Audience: jwt.Audience{strings.TrimRight(request.Audience, "/")},
			ID:       rand.Text(),
			IssuedAt: jwt.NewNumericDate(now),
			Expiry:   jwt.NewNumericDate(now.Add(mintedLife)),
		},
		Operation:   request.Operation,
		ProjectID:   request.ProjectID,
		AuthVersion: party.AuthVersion,
	}
	if err := minted.validate(); err != nil {
		return "", fmt.Errorf("mint an assertion: %w", err)
	}
	return jwt.Signed(m.signer).Claims(minted).Serialize()
}

// algorithmOf gives the one algorithm that a key may be used with, and refuses a key that no gateway can have.
func algorithmOf(key jose.JSONWebKey) (jose.SignatureAlgorithm, error) {
	if gatewayOf(key.KeyID) == "" {
		return "", errors.New("a key's kid must begin with its gateway's name")
	}
	switch public := key.Public().Key.(type) {
	case ed25519.PublicKey:
		return jose.EdDSA, nil
	case *ecdsa.PublicKey:
		if public.Curve == elliptic.P256() {
			return jose.ES256, nil
		}
	}
	return "", fmt.Errorf("key %q is neither Ed25519 nor P-256", key.KeyID)
}
