-- +goose Up

-- What the replicas of the development identity provider share. Both tables stay empty in production.
CREATE TABLE oidc_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    pkcs1    bytea NOT NULL
);

CREATE TABLE oidc_codes (
    digest       bytea PRIMARY KEY,
    subject      text NOT NULL,
    name         text NOT NULL,
    nonce        text NOT NULL,
    challenge    text NOT NULL,
    redirect_url text NOT NULL,
    expires_at   timestamptz NOT NULL
);
CREATE INDEX ON oidc_codes (expires_at);
