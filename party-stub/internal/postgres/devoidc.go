package postgres

import (
	"context"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"roster.internal/party-stub/internal/devoidc"
)

// SigningKey gives the development provider's key. Of replicas that generate one together, the first to store it wins.
func (s *Store) SigningKey(ctx context.Context, generate func() (*rsa.PrivateKey, error)) (*rsa.PrivateKey, error) {
	var encoded []byte
	err := s.pool.QueryRow(ctx, `SELECT pkcs1 FROM oidc_key`).Scan(&encoded)
	if errors.Is(err, pgx.ErrNoRows) {
		var key *rsa.PrivateKey
		if key, err = generate(); err != nil {
			return nil, err
		}
		err = s.pool.QueryRow(ctx, `
			INSERT INTO oidc_key (pkcs1) VALUES ($1)
			ON CONFLICT (only_row) DO UPDATE SET only_row = true RETURNING pkcs1`, x509.MarshalPKCS1PrivateKey(key)).Scan(&encoded)
	}
	if err != nil {
		return nil, err
	}
	return x509.ParsePKCS1PrivateKey(encoded)
}

// PutCode stores what an authorization code stands for, and drops the codes that had expired by now.
func (s *Store) PutCode(ctx context.Context, code string, grant devoidc.Grant, now time.Time) error {
	digest := sha256.Sum256([]byte(code))
	_, err := s.pool.Exec(ctx, `
		WITH expired AS (
			DELETE FROM oidc_codes WHERE digest IN (SELECT digest FROM oidc_codes WHERE expires_at <= $8 FOR UPDATE SKIP LOCKED))
		INSERT INTO oidc_codes (digest, subject, name, nonce, challenge, redirect_url, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		digest[:], grant.Subject, grant.Name, grant.Nonce, grant.Challenge, grant.RedirectURL, grant.ExpiresAt, now)
	return err
}

// TakeCode gives a code's grant to one caller only.
func (s *Store) TakeCode(ctx context.Context, code string) (grant devoidc.Grant, found bool, err error) {
	digest := sha256.Sum256([]byte(code))
	err = s.pool.QueryRow(ctx, `
		DELETE FROM oidc_codes WHERE digest = $1 RETURNING subject, name, nonce, challenge, redirect_url, expires_at`, digest[:]).
		Scan(&grant.Subject, &grant.Name, &grant.Nonce, &grant.Challenge, &grant.RedirectURL, &grant.ExpiresAt)
	if errors.Is(err, pgx.ErrNoRows) {
		return grant, false, nil
	}
	return grant, err == nil, err
}
