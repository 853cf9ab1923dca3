package assertion_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/assertion"
)

type fields = map[string]any

var (
	now     = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	party   = assertion.Party{ID: "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed", AuthVersion: 2}
	request = assertion.Request{Audience: "https://roster.test", Operation: assertion.GetProjectMembers, ProjectID: "5f0c7a52-3d1e-4b8a-9c64-2e7d1b0a9f31"}
	key     = jose.JSONWebKey{KeyID: "assistant/1", Key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}
	keys    = assertion.Keys{key.KeyID: key.Public()}
)

// sign builds a token the way that a gateway in another language would. A nil value removes a claim.
func sign(t testing.TB, with jose.SigningKey, kind jose.ContentType, changes fields) string {
	claims := fields{
		"iss": "assistant", "sub": party.ID, "aud": request.Audience, "jti": "one", "iat": now.Unix(), "exp": now.Unix() + 60,
		"operation": "getProjectMembers", "project_id": request.ProjectID, "auth_version": party.AuthVersion,
	}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	signer, err := jose.NewSigner(with, new(jose.SignerOptions).WithType(kind))
	require.NoError(t, err)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	require.NoError(t, err)
	return token
}

func signed(t testing.TB, changes fields) string {
	return sign(t, jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, assertion.Type, changes)
}

func keySet(t *testing.T, keys ...jose.JSONWebKey) string {
	document, err := json.Marshal(jose.JSONWebKeySet{Keys: keys})
	require.NoError(t, err)
	return string(document)
}

func curveKey(t *testing.T, curve elliptic.Curve) jose.JSONWebKey {
	private, err := ecdsa.GenerateKey(curve, rand.Reader)
	require.NoError(t, err)
	return jose.JSONWebKey{KeyID: "assistant", Key: private}
}

func TestMintedAssertionVerifiesWithEitherKindOfKey(t *testing.T) {
	for _, key := range []jose.JSONWebKey{key, curveKey(t, elliptic.P256())} {
		enrolled, err := assertion.ParseKeys([]byte("\ufeff" + keySet(t, key.Public()) + "\r\n"))
		require.NoError(t, err)
		minter, err := assertion.NewMinter(key)
		require.NoError(t, err)

		ids := map[string]bool{}
		for range 2 {
			token, err := minter.Mint(party, request, now)
			require.NoError(t, err)
			verified, err := enrolled.Verify(token, request, now)
			require.NoError(t, err)
			require.Equal(t, "assistant", verified.Gateway)
			require.Equal(t, party, verified.Party)
			require.Equal(t, 30*time.Second, verified.Expiry.Sub(now))
			ids[verified.ID] = true
		}
		require.Len(t, ids, 2)
	}
}

func TestAssertionMayUseTheWholeLifeAndSkew(t *testing.T) {
	for _, at := range []time.Time{now.Add(-assertion.MaxSkew), now.Add(assertion.MaxLife - time.Millisecond)} {
		_, err := keys.Verify(signed(t, nil), request, at)
		require.NoError(t, err)
	}
}

func TestVerifyRefuses(t *testing.T) {
	stranger, err := assertion.GenerateKey("stranger")
	require.NoError(t, err)
	impostor, err := assertion.GenerateKey(key.KeyID)
	require.NoError(t, err)
	publicAsSecret := jose.JSONWebKey{KeyID: key.KeyID, Key: []byte(key.Public().Key.(ed25519.PublicKey))}

	for name, test := range map[string]struct{ token, reason string }{
		"another audience":   {signed(t, fields{"aud": "https://other.test"}), "another audience"},
		"two audiences":      {signed(t, fields{"aud": []string{request.Audience, "x"}}), "one audience"},
		"another operation":  {signed(t, fields{"operation": "getProject"}), "another operation"},
		"unknown operation":  {signed(t, fields{"operation": "getMe"}), "takes no assertions"},
		"another Project":    {signed(t, fields{"project_id": party.ID}), "another Project"},
		"no Project":         {signed(t, fields{"project_id": nil}), "project_id"},
		"expired":            {signed(t, fields{"iat": now.Unix() - 30, "exp": now.Unix()}), "expired"},
		"over-long life":     {signed(t, fields{"exp": now.Unix() + 61}), "60 seconds"},
		"issued later":       {signed(t, fields{"iat": now.Unix() + 3}), "not valid yet"},
		"not before later":   {signed(t, fields{"nbf": now.Unix() + 3}), "not valid yet"},
		"no expiry":          {signed(t, fields{"exp": nil}), "missing"},
		"no issue time":      {signed(t, fields{"iat": nil}), "missing"},
		"no id":              {signed(t, fields{"jti": nil}), "jti"},
		"no auth version":    {signed(t, fields{"auth_version": nil}), "auth_version"},
		"mistyped claim":     {signed(t, fields{"auth_version": "2"}), "malformed"},
		"operator for Party": {signed(t, fields{"sub": "rosterctl"}), "sub"},
		"another gateway":    {signed(t, fields{"iss": "portal"}), "iss"},
		"oversized":          {signed(t, fields{"pad": strings.Repeat("x", assertion.MaxBytes)}), "bytes"},
		"unknown key":        {sign(t, jose.SigningKey{Algorithm: jose.EdDSA, Key: stranger}, assertion.Type, nil), "enrolled key"},
		"borrowed kid":       {sign(t, jose.SigningKey{Algorithm: jose.EdDSA, Key: impostor}, assertion.Type, nil), "enrolled key"},
		"HMAC":               {sign(t, jose.SigningKey{Algorithm: jose.HS256, Key: publicAsSecret}, assertion.Type, nil), "EdDSA or ES256"},
		"unsigned":           {"eyJhbGciOiJub25lIn0." + strings.Split(signed(t, nil), ".")[1] + ".", "EdDSA or ES256"},
		"another type":       {sign(t, jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, "JWT", nil), "typ"},
		"empty":              {"", "not a JWT"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := keys.Verify(test.token, request, now)
			require.ErrorContains(t, err, test.reason)
		})
	}
}

func TestParseKeysRefuses(t *testing.T) {
	large, unnamed := curveKey(t, elliptic.P384()), key.Public()
	unnamed.KeyID = ""
	for reason, document := range map[string]string{
		"not a JSON Web Key Set": "-----BEGIN PUBLIC KEY-----",
		`no "keys" list`:         `{"kty":"OKP"}`,
		"is private":             keySet(t, key),
		"two keys":               keySet(t, key.Public(), key.Public()),
		"neither Ed25519":        keySet(t, large.Public()),
		"nor P-256":              keySet(t, jose.JSONWebKey{KeyID: "shared", Key: []byte("secret")}),
		"gateway's name":         keySet(t, unnamed),
	} {
		_, err := assertion.ParseKeys([]byte(document))
		require.ErrorContains(t, err, reason)
	}
}

func TestMinterRefusesWhatTheEdgeWould(t *testing.T) {
	_, err := assertion.NewMinter(key.Public())
	require.ErrorContains(t, err, "private key")

	minter, err := assertion.NewMinter(key)
	require.NoError(t, err)
	_, err = minter.Mint(party, assertion.Request{Audience: request.Audience, Operation: assertion.ListMyProjects, ProjectID: request.ProjectID}, now)
	require.ErrorContains(t, err, "takes no project_id")
	_, err = minter.Mint(assertion.Party{ID: party.ID}, request, now)
	require.ErrorContains(t, err, "auth_version")
}

func FuzzVerify(f *testing.F) {
	f.Add(signed(f, nil))
	f.Add("e30.e30.")
	f.Add(`{"payload":"e30","signatures":[]}`)
	f.Fuzz(func(t *testing.T, token string) {
		// Only one set of claims was ever signed, so nothing else may come out.
		if verified, err := keys.Verify(token, request, now); err == nil {
			require.Equal(t, party, verified.Party)
			require.Equal(t, "one", verified.ID)
		}
	})
}
