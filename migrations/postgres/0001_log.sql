CREATE TABLE log (
    only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id             text NOT NULL,
    schema_version integer NOT NULL DEFAULT 0,
    -- Counts the checks that the log can be written.
    probes         bigint NOT NULL DEFAULT 0
);

INSERT INTO log (id) VALUES ('log_' || replace(gen_random_uuid()::text, '-', ''));

-- Room in each page lets a head move without touching an index.
CREATE TABLE streams (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    org       text COLLATE "C" NOT NULL,
    -- Empty for the organisation's own stream.
    workspace text COLLATE "C" NOT NULL,
    head      bigint NOT NULL DEFAULT 0,
    -- The time and command of the event at the head.
    stamp     text NOT NULL DEFAULT '',
    erasing   boolean NOT NULL DEFAULT false,
    UNIQUE (org, workspace)
) WITH (fillfactor = 30);

-- Events and receipts have no foreign key, which would cost a query for each row.
-- They are written under their stream's lock, and deleted by its trigger.
CREATE TABLE events (
    stream   bigint NOT NULL,
    seq      bigint NOT NULL,
    kind     text COLLATE "C" NOT NULL,
    contract text COLLATE "C",
    -- The whole envelope, as JSON. The other columns only find it.
    body     text NOT NULL,
    PRIMARY KEY (stream, seq)
);

-- Most events are edits, so a walk along the stream finds those as fast, and they are spared an entry here.
CREATE INDEX events_by_kind ON events (stream, kind, seq) WHERE kind <> 'file_edited';
-- A whole name can be too long for an index.
CREATE INDEX events_by_contract ON events (stream, left(contract, 200), seq) WHERE contract IS NOT NULL;

CREATE TABLE receipts (
    stream  bigint NOT NULL,
    seq     bigint NOT NULL,
    command text COLLATE "C" NOT NULL,
    refusal text,
    PRIMARY KEY (stream, command)
);

-- Any row may be deleted at any time: the events rebuild it.
CREATE TABLE snapshots (
    stream bigint PRIMARY KEY,
    build  text NOT NULL,
    stamp  text NOT NULL,
    body   text NOT NULL,
    FOREIGN KEY (stream) REFERENCES streams ON DELETE CASCADE
);

-- Where a sign-in looks for its member. The organisation's stream has the last word.
CREATE TABLE identities (
    digest text COLLATE "C" NOT NULL,
    org    text COLLATE "C" NOT NULL,
    PRIMARY KEY (digest, org)
);

CREATE TABLE signing_keys (
    id      text COLLATE "C" PRIMARY KEY,
    secret  bytea NOT NULL,
    -- Unix milliseconds.
    created bigint NOT NULL
);

CREATE FUNCTION datum_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'events are immutable' USING HINT = 'Only a whole workspace or organisation can be erased.';
END $$;

CREATE FUNCTION datum_refuse_part() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM deleted JOIN streams ON id = stream) THEN
        RAISE 'events are immutable' USING HINT = 'Only a whole workspace or organisation can be erased.';
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION datum_empty_stream() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM events WHERE stream = OLD.id;
    DELETE FROM receipts WHERE stream = OLD.id;
    RETURN NULL;
END $$;

CREATE TRIGGER events_are_never_updated BEFORE UPDATE OR TRUNCATE ON events EXECUTE FUNCTION datum_refuse();
CREATE TRIGGER events_go_only_with_their_stream AFTER DELETE ON events REFERENCING OLD TABLE AS deleted
    EXECUTE FUNCTION datum_refuse_part();
CREATE TRIGGER streams_are_never_truncated BEFORE TRUNCATE ON streams EXECUTE FUNCTION datum_refuse();
CREATE TRIGGER streams_go_only_by_erasure BEFORE DELETE ON streams FOR EACH ROW WHEN (NOT OLD.erasing)
    EXECUTE FUNCTION datum_refuse();
CREATE TRIGGER an_erasure_takes_the_whole_stream AFTER DELETE ON streams FOR EACH ROW
    EXECUTE FUNCTION datum_empty_stream();

-- Settings for a transaction that writes. A session's own would not survive a pooler.
CREATE FUNCTION datum_begin_writing() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    SET LOCAL lock_timeout = '3s';
END $$;

-- Appends to many streams at once. The first six arrays have one entry for each part; events and
-- receipts name their part by its position. Returns each part's stream id, or 0 where it was declined:
-- the stream is missing, has moved, is locked, or has answered one of the commands.
--
-- Every lookup is by key. The settings keep a plan that was made for empty tables right for full ones.
CREATE FUNCTION datum_append(
    orgs text[], workspaces text[], old_heads bigint[], old_stamps text[], new_heads bigint[], new_stamps text[],
    event_parts integer[], event_seqs bigint[], kinds text[], contracts text[], bodies text[],
    receipt_parts integer[], receipt_seqs bigint[], commands text[], refusals text[]
) RETURNS bigint[] LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    ids bigint[];
    repeated integer;
BEGIN
    PERFORM datum_begin_writing();

    -- It never waits for a head, so it cannot deadlock, and a stuck stream holds up no other.
    ids := ARRAY(
        SELECT coalesce((
            SELECT id FROM streams
            WHERE org = part.org AND workspace = part.workspace AND head = part.head AND stamp = part.stamp
            FOR NO KEY UPDATE SKIP LOCKED
        ), 0)
        FROM unnest(orgs, workspaces, old_heads, old_stamps) AS part (org, workspace, head, stamp)
    );

    -- A command is seldom sent twice, so the primary key is left to find out. The second pass cannot clash.
    FOR pass IN 1..2 LOOP
        BEGIN
            INSERT INTO receipts (stream, seq, command, refusal)
            SELECT ids[part], seq, command, refusal
            FROM unnest(receipt_parts, receipt_seqs, commands, refusals) AS receipt (part, seq, command, refusal)
            WHERE ids[part] <> 0;
            EXIT;
        EXCEPTION WHEN unique_violation THEN
            IF pass = 2 THEN
                RAISE;
            END IF;
            FOR repeated IN
                SELECT part FROM unnest(receipt_parts, commands) AS asked (part, command)
                WHERE (SELECT true FROM receipts WHERE stream = ids[part] AND command = asked.command)
            LOOP
                ids[repeated] := 0;
            END LOOP;
        END;
    END LOOP;

    UPDATE streams SET head = new_heads[array_position(ids, id)], stamp = new_stamps[array_position(ids, id)]
    WHERE id = ANY (ids);

    INSERT INTO events (stream, seq, kind, contract, body)
    SELECT ids[part], seq, kind, contract, body
    FROM unnest(event_parts, event_seqs, kinds, contracts, bodies) AS event (part, seq, kind, contract, body)
    WHERE ids[part] <> 0;

    RETURN ids;
END $$;
