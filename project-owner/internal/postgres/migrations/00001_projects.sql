-- +goose Up

-- Names this copy of the data. A logical restore makes a new table file, a point-in-time recovery or a failover a new
-- timeline, and another server has another identifier. Rows written under another incarnation are not trusted.
-- +goose StatementBegin
CREATE FUNCTION incarnation() RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN hashtextextended(concat_ws('/',
        (pg_control_system()).system_identifier,
        left(pg_walfile_name(pg_current_wal_lsn()), 8),
        pg_relation_filenode('projects')), 0);
END $$;
-- +goose StatementEnd

CREATE SEQUENCE acquisition_order;

CREATE TABLE sources (
    provider           text   NOT NULL,
    instance           text   NOT NULL,
    scope              text   NOT NULL,
    label              text   NOT NULL DEFAULT '',
    generation         bigint NOT NULL DEFAULT 0,
    withdrawn          bool   NOT NULL DEFAULT false,
    since              bigint NOT NULL DEFAULT 0,
    claim_token        uuid,
    claim_sequence     bigint NOT NULL DEFAULT 0,
    claimed_at         timestamptz,
    lease_until        timestamptz,
    survey_due_at      timestamptz,
    survey_finished_at timestamptz,
    survey_took        interval NOT NULL DEFAULT '0',
    survey_requests    bigint NOT NULL DEFAULT 0,
    survey_failure     text   NOT NULL DEFAULT '',
    incarnation        bigint NOT NULL,
    PRIMARY KEY (provider, instance, scope)
);

CREATE TABLE projects (
    id                   uuid   PRIMARY KEY DEFAULT gen_random_uuid(),
    provider             text   NOT NULL,
    instance             text   NOT NULL,
    external_id          text   NOT NULL,
    -- A copy of the source's enrolment, so that one row decides a check.
    scope                text   NOT NULL,
    generation           bigint NOT NULL,
    source_withdrawn     bool   NOT NULL DEFAULT false,

    name                 text   NOT NULL DEFAULT '',
    lifecycle            text   NOT NULL DEFAULT '' CHECK (lifecycle IN ('', 'active', 'removed', 'closed')),
    revision             bigint NOT NULL DEFAULT 0,
    fingerprint          bytea  NOT NULL DEFAULT '',

    authority_revision   bigint NOT NULL DEFAULT 0,
    status               text   NOT NULL DEFAULT 'pending' CHECK (status IN ('ready', 'pending', 'failed')),
    read_expected_by     timestamptz,
    withheld             bool   NOT NULL DEFAULT false,
    evidence_generation  bigint NOT NULL DEFAULT 0,
    evidence_acquisition uuid,
    evidence_sequence    bigint NOT NULL DEFAULT 0,
    evidence_revision    bigint NOT NULL DEFAULT 0,
    evidence_fingerprint bytea  NOT NULL DEFAULT '',
    valid_until          timestamptz,

    claim_token          uuid,
    claim_sequence       bigint NOT NULL DEFAULT 0,
    claimed_at           timestamptz,
    lease_until          timestamptz,
    priority             smallint NOT NULL,
    requested_at         timestamptz,
    again                bool   NOT NULL DEFAULT false,
    follow_up_at         timestamptz,
    renewal_at           timestamptz,
    moving               bool   NOT NULL DEFAULT false,
    failures             int    NOT NULL DEFAULT 0,
    failure              text   NOT NULL DEFAULT '',
    retry_at             timestamptz,

    -- Derived on each save, for the claim and for reports.
    due_at               timestamptz,
    state                text   NOT NULL DEFAULT 'importing',

    incarnation          bigint NOT NULL,
    -- The last transaction to write the row. Replicas find what to load again by it.
    changed              xid8   NOT NULL DEFAULT pg_current_xact_id(),

    UNIQUE (external_id, instance, provider),
    FOREIGN KEY (provider, instance, scope) REFERENCES sources
) WITH (autovacuum_vacuum_scale_factor = 0.1, autovacuum_vacuum_cost_delay = 0);

CREATE INDEX projects_changed ON projects (changed);
CREATE INDEX projects_in_scope ON projects (scope, id);
CREATE INDEX projects_due ON projects (instance, priority, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX projects_claimed ON projects (id) WHERE claim_token IS NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION mark_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.changed := pg_current_xact_id();
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER mark_changed BEFORE UPDATE ON projects FOR EACH ROW EXECUTE FUNCTION mark_changed();

-- Rows change only together with their Project's revision and fingerprint.
CREATE TABLE members (
    project_id       uuid     NOT NULL REFERENCES projects,
    position         smallint NOT NULL,
    user_id          text     NOT NULL,
    role             text     NOT NULL,
    unsupported_role text     NOT NULL,
    expires_at       timestamptz,
    party_id         uuid,
    binding_id       bigint   NOT NULL,
    binding_revision bigint   NOT NULL,
    PRIMARY KEY (project_id, position)
);

CREATE INDEX members_by_party ON members (party_id, project_id) WHERE party_id IS NOT NULL;
CREATE INDEX members_by_user ON members (user_id);

CREATE TABLE access_history (
    project_id         uuid        NOT NULL REFERENCES projects,
    authority_revision bigint      NOT NULL,
    revision           bigint      NOT NULL,
    at                 timestamptz NOT NULL,
    cause              text        NOT NULL,
    -- Each is a list of {party, role}.
    gained             jsonb       NOT NULL,
    lost               jsonb       NOT NULL,
    PRIMARY KEY (project_id, authority_revision)
);

CREATE INDEX access_history_by_age ON access_history (at);

-- A Project's intents are added under its row lock, so id orders them.
CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id uuid        NOT NULL,
    event_id   text        NOT NULL,
    subject    text        NOT NULL,
    body       bytea       NOT NULL,
    at         timestamptz NOT NULL
) WITH (autovacuum_vacuum_cost_delay = 0);

CREATE TABLE receipts (
    kind       text        NOT NULL,
    id         text        NOT NULL,
    digest     bytea       NOT NULL,
    result     text        NOT NULL,
    reason     text        NOT NULL,
    revision   bigint      NOT NULL,
    at         timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (kind, id)
);

CREATE INDEX receipts_by_expiry ON receipts (expires_at);
CREATE INDEX receipts_by_age ON receipts (kind, at);

CREATE TABLE quarantine (
    provider    text        NOT NULL,
    instance    text        NOT NULL,
    identity    text        NOT NULL,
    fingerprint bytea       NOT NULL,
    reason      text        NOT NULL,
    at          timestamptz NOT NULL,
    PRIMARY KEY (provider, instance, identity, fingerprint)
);

CREATE INDEX quarantine_by_age ON quarantine (at);

CREATE TABLE binding_feed (
    only_row bool   PRIMARY KEY DEFAULT true CHECK (only_row),
    cursor   bigint NOT NULL
);

INSERT INTO binding_feed (cursor) VALUES (0);
