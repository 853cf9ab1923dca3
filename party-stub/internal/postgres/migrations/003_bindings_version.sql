-- +goose Up

-- Names the state of all bindings. It is no counter, which after a restore would give an old name to a new state.
-- Whoever edits provider_users by hand should, like the service, lock the row of matching first.
ALTER TABLE matching ADD COLUMN bindings_version bigint NOT NULL DEFAULT hashtextextended(gen_random_uuid()::text, 0);

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION touch_bound_parties() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    -- The same throughout a transaction, so that it writes the one row once.
    version bigint := hashtextextended(concat(pg_current_xact_id(), now()), 0);
BEGIN
    UPDATE matching SET bindings_version = version WHERE bindings_version <> version;
    UPDATE parties SET changed = pg_current_xact_id() WHERE id IN (OLD.party_id, NEW.party_id);
    RETURN NULL;
END $$;
-- +goose StatementEnd
