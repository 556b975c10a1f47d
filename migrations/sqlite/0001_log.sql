CREATE TABLE log (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    id       TEXT NOT NULL
) STRICT;

INSERT INTO log VALUES (1, 'log_' || lower(hex(randomblob(16))));

CREATE TABLE streams (
    id        INTEGER PRIMARY KEY,
    org       TEXT NOT NULL,
    -- Empty for the organisation's own stream.
    workspace TEXT NOT NULL,
    head      INTEGER NOT NULL DEFAULT 0,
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

CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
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
    body   TEXT NOT NULL
) STRICT;
