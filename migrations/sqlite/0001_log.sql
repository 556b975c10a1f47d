CREATE TABLE log (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    id       TEXT NOT NULL,
    -- Counts the checks that the log can be written.
    probes   INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO log (only_row, id) VALUES (1, 'log_' || lower(hex(randomblob(16))));

CREATE TABLE streams (
    id        INTEGER PRIMARY KEY,
    org       TEXT NOT NULL,
    -- Empty for the organisation's own stream.
    workspace TEXT NOT NULL,
    head      INTEGER NOT NULL DEFAULT 0,
    -- The time and command of the event at the head.
    stamp     TEXT NOT NULL DEFAULT '',
    erasing   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (org, workspace)
) STRICT;

CREATE TABLE events (
    stream   INTEGER NOT NULL REFERENCES streams,
    seq      INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    contract TEXT,
    -- The whole envelope, as JSON. The other columns only find it.
    body     TEXT NOT NULL,
    PRIMARY KEY (stream, seq)
) STRICT;

CREATE INDEX events_by_kind ON events (stream, kind, seq);
CREATE INDEX events_by_contract ON events (stream, contract, seq) WHERE contract IS NOT NULL;

CREATE TRIGGER events_are_never_updated BEFORE UPDATE ON events
BEGIN
    SELECT RAISE(ABORT, 'events are immutable');
END;

-- REPLACE would otherwise delete a row without firing the next trigger.
CREATE TRIGGER events_are_never_replaced BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE stream = NEW.stream AND seq = NEW.seq)
BEGIN
    SELECT RAISE(ABORT, 'events are immutable');
END;

CREATE TRIGGER events_go_only_with_their_stream BEFORE DELETE ON events
WHEN EXISTS (SELECT 1 FROM streams WHERE id = OLD.stream)
BEGIN
    SELECT RAISE(ABORT, 'events are immutable');
END;

CREATE TABLE receipts (
    stream  INTEGER NOT NULL REFERENCES streams,
    command TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    refusal TEXT,
    PRIMARY KEY (stream, command)
) STRICT, WITHOUT ROWID;

-- Any row may be deleted at any time: the events rebuild it.
CREATE TABLE snapshots (
    stream INTEGER PRIMARY KEY REFERENCES streams,
    build  TEXT NOT NULL,
    stamp  TEXT NOT NULL,
    body   TEXT NOT NULL
) STRICT;

CREATE TRIGGER streams_go_only_by_erasure BEFORE DELETE ON streams WHEN NOT OLD.erasing
BEGIN
    SELECT RAISE(ABORT, 'events are immutable');
END;

CREATE TRIGGER an_erasure_takes_the_whole_stream AFTER DELETE ON streams
BEGIN
    DELETE FROM events WHERE stream = OLD.id;
    DELETE FROM receipts WHERE stream = OLD.id;
    DELETE FROM snapshots WHERE stream = OLD.id;
END;

-- Where a sign-in looks for its member. The organisation's stream has the last word.
CREATE TABLE identities (
    digest TEXT NOT NULL,
    org    TEXT NOT NULL,
    PRIMARY KEY (digest, org)
) STRICT, WITHOUT ROWID;

CREATE TABLE signing_keys (
    id      TEXT PRIMARY KEY,
    secret  BLOB NOT NULL,
    -- Unix milliseconds.
    created INTEGER NOT NULL
) STRICT;
