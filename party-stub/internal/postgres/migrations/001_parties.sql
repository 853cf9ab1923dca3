-- +goose Up

-- One row. Whoever may change a binding locks it first, so such changes happen one after another:
-- a first sign-in and a first report cannot miss each other, and feed positions follow commit order.
CREATE TABLE matching (
    only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    trusted_issuer text NOT NULL,
    username_claim text NOT NULL,
    feed_head      bigint NOT NULL
);
INSERT INTO matching (trusted_issuer, username_claim, feed_head) VALUES ('', '', 0);

CREATE TABLE parties (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    issuer          text COLLATE "C" NOT NULL,
    subject         text COLLATE "C" NOT NULL,
    -- The trusted issuer's username claim, as of the last sign-in.
    username        text COLLATE "C" CHECK (username <> ''),
    revision        integer NOT NULL DEFAULT 1,
    auth_version    integer NOT NULL DEFAULT 1,
    suspended       boolean NOT NULL DEFAULT false,
    accepted_policy text NOT NULL DEFAULT '',
    name            text NOT NULL,
    name_revision   integer NOT NULL DEFAULT 1,
    projection      text NOT NULL DEFAULT 'current' CHECK (projection IN ('current', 'pending', 'superseded')),
    last_sign_in_at timestamptz NOT NULL DEFAULT now(),
    changed         xid8 NOT NULL DEFAULT pg_current_xact_id(),
    UNIQUE (subject, issuer)
);
CREATE INDEX ON parties (username);
CREATE INDEX ON parties (changed);

CREATE TABLE provider_users (
    binding_id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    provider      text COLLATE "C" NOT NULL,
    instance      text COLLATE "C" NOT NULL,
    user_id       text COLLATE "C" NOT NULL,
    username      text COLLATE "C" NOT NULL,
    match_name    text COLLATE "C" NOT NULL,
    state         text NOT NULL DEFAULT 'unmatched' CHECK (state IN ('established', 'unmatched', 'ambiguous', 'revoked')),
    party_id      uuid REFERENCES parties,
    revision      bigint NOT NULL DEFAULT 0,
    -- Only a user's latest change is in the feed, so the feed needs no trimming.
    feed_position bigint,
    UNIQUE (user_id, provider, instance),
    CHECK (state = 'revoked' OR (state = 'established') = (party_id IS NOT NULL)),
    CHECK (state = 'established' OR match_name = username)
);
CREATE INDEX ON provider_users (match_name);
CREATE INDEX ON provider_users (username) WHERE username <> match_name;
CREATE INDEX ON provider_users (party_id);
CREATE UNIQUE INDEX ON provider_users (feed_position) WHERE feed_position IS NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION revise_party() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (NEW.name, NEW.projection) <> (OLD.name, OLD.projection) THEN
        NEW.name_revision := OLD.name_revision + 1;
    END IF;
    IF (NEW.username, NEW.auth_version, NEW.suspended, NEW.accepted_policy, NEW.name_revision) IS DISTINCT FROM
       (OLD.username, OLD.auth_version, OLD.suspended, OLD.accepted_policy, OLD.name_revision) THEN
        NEW.revision := OLD.revision + 1;
    END IF;
    NEW.changed := pg_current_xact_id();
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER revise BEFORE UPDATE ON parties FOR EACH ROW EXECUTE FUNCTION revise_party();

-- Replicas load a Party together with its bindings, and find what to load again by parties.changed.
-- +goose StatementBegin
CREATE FUNCTION touch_bound_parties() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE parties SET changed = pg_current_xact_id() WHERE id IN (OLD.party_id, NEW.party_id);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER touch_on_insert AFTER INSERT ON provider_users FOR EACH ROW
    WHEN (NEW.party_id IS NOT NULL) EXECUTE FUNCTION touch_bound_parties();
CREATE TRIGGER touch_on_update AFTER UPDATE OF state, party_id, revision ON provider_users FOR EACH ROW
    WHEN (OLD.party_id IS NOT NULL OR NEW.party_id IS NOT NULL) EXECUTE FUNCTION touch_bound_parties();
CREATE TRIGGER touch_on_delete AFTER DELETE ON provider_users FOR EACH ROW
    WHEN (OLD.party_id IS NOT NULL) EXECUTE FUNCTION touch_bound_parties();
