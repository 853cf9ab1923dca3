package assertion

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Keys are the public keys of the enrolled gateways, by kid. Nil enrols none.
type Keys map[string]jose.JSONWebKey

// ParseKeys reads a JSON Web Key Set of public Ed25519 and P-256 keys.
func ParseKeys(document []byte) (Keys, error) {
	var set jose.JSONWebKeySet
	if err := json.Unmarshal(bytes.TrimPrefix(document, []byte("\ufeff")), &set); err != nil {
		return nil, fmt.Errorf("not a JSON Web Key Set: %w", err)
	}
	if set.Keys == nil {
		return nil, errors.New(`not a JSON Web Key Set: it has no "keys" list`)
	}
	keys := Keys{}
	for _, key := range set.Keys {
		if _, err := algorithmOf(key); err != nil {
			return nil, err
		}
		if !key.IsPublic() {
			return nil, fmt.Errorf("key %q is private: enrol only its public half", key.KeyID)
		}
		if _, repeated := keys[key.KeyID]; repeated {
			return nil, fmt.Errorf("two keys have the kid %q", key.KeyID)
		}
		keys[key.KeyID] = key
	}
	return keys, nil
}

// Verified is an assertion that fits its request. The caller must still see that (Gateway, ID) is used only once
// before Expiry, and that the Party is current.
type Verified struct {
	Gateway, ID      string
	Party            Party
	IssuedAt, Expiry time.Time
}

// Verify checks the signature, the times and what the assertion is bound to. Its errors quote nothing from the token.
func (k Keys) Verify(token string, request Request, now time.Time) (Verified, error) {
	signed, err := k.open(token)
	if err != nil {
		return Verified{}, err
	}
	if err := signed.validate(); err != nil {
		return Verified{}, err
	}
	switch latest := now.Add(MaxSkew); {
	case signed.Audience[0] != request.Audience:
		return Verified{}, errors.New("it is for another audience")
	case signed.Operation != request.Operation:
		return Verified{}, errors.New("it is for another operation")
	case signed.ProjectID != request.ProjectID:
		return Verified{}, errors.New("it is for another Project")
	case !now.Before(signed.Expiry.Time()):
		return Verified{}, errors.New("it has expired")
	case signed.IssuedAt.Time().After(latest), signed.NotBefore.Time().After(latest):
		return Verified{}, errors.New("it is not valid yet")
	}
	return Verified{
		Gateway:  signed.Issuer,
		ID:       signed.ID,
		Party:    Party{ID: signed.Subject, AuthVersion: signed.AuthVersion},
		IssuedAt: signed.IssuedAt.Time(),
		Expiry:   signed.Expiry.Time(),
	}, nil
}

// open gives the claims of a token that an enrolled gateway signed in its own name.
func (k Keys) open(token string) (claims, error) {
	if len(token) > MaxBytes {
		return claims{}, fmt.Errorf("it is over %d bytes", MaxBytes)
	}
	parsed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.EdDSA, jose.ES256})
	if err != nil {
		return claims{}, errors.New("it is not a JWT signed with EdDSA or ES256")
	}
	header := parsed.Headers[0]
	if kind, _ := header.ExtraHeaders[jose.HeaderType].(string); kind != Type {
		return claims{}, errors.New("its typ is not " + Type)
	}
	key, enrolled := k[header.KeyID]
	if !enrolled || parsed.Claims(key) != nil {
		return claims{}, errors.New("it is not signed by an enrolled key")
	}
	var signed claims
	if parsed.UnsafeClaimsWithoutVerification(&signed) != nil { // The signature was checked just above.
		return claims{}, errors.New("its claims are malformed")
	}
	if signed.Issuer != gatewayOf(key.KeyID) {
		return claims{}, errors.New("its iss is not the gateway that owns the key")
	}
	return signed, nil
}
