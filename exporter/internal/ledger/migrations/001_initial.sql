-- Times are Unix milliseconds, and 0 where unknown.

-- The bytes of every accepted file and sidecar, as they came, in zstd.
CREATE TABLE contents (
    hash BLOB PRIMARY KEY, -- SHA-256 of the plain bytes
    data BLOB NOT NULL
) STRICT;

CREATE TABLE drops (
    id          INTEGER PRIMARY KEY,
    path        TEXT    NOT NULL, -- of the file that may replace it
    format      TEXT    NOT NULL,
    content     BLOB    NOT NULL,
    size        INTEGER NOT NULL,
    identity    BLOB    NOT NULL, -- of bytes and labels together
    given       TEXT    NOT NULL, -- JSON: the labels that came with an upload
    shard       TEXT    NOT NULL,
    warnings    TEXT    NOT NULL, -- a line each
    previous    INTEGER NOT NULL, -- the drop that the file held before, or 0
    replaced_by INTEGER NOT NULL DEFAULT 0,
    arrived_at  INTEGER NOT NULL,
    source      TEXT    NOT NULL, -- JSON: what else it takes to parse it again
    echoes      INTEGER NOT NULL DEFAULT 0, -- some of its runs had come in other files
    expired     INTEGER NOT NULL DEFAULT 0, -- its content is gone
    cut_short   INTEGER NOT NULL, -- its harness has not finished
    failed      INTEGER NOT NULL -- its harness reports a failure
) STRICT;
CREATE INDEX drops_by_identity ON drops (identity);
CREATE INDEX drops_by_content ON drops (content);

CREATE TABLE sidecars (
    drop_id INTEGER NOT NULL REFERENCES drops,
    path    TEXT    NOT NULL,
    content BLOB    NOT NULL,
    PRIMARY KEY (drop_id, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX sidecars_by_content ON sidecars (content);

-- What was last seen at each path of the drop folder.
CREATE TABLE files (
    path      TEXT PRIMARY KEY,
    state     TEXT    NOT NULL, -- JSON
    inode     INTEGER NOT NULL, -- of its accepted version, by which a move is known
    rejection TEXT    NOT NULL,
    seen_at   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX files_by_inode ON files (inode) WHERE inode != 0;
CREATE INDEX rejected_files ON files (path) WHERE rejection != '';

-- The version of each sidecar that last labelled results.
CREATE TABLE sidecar_uses (
    path     TEXT PRIMARY KEY,
    modified INTEGER NOT NULL, -- in nanoseconds
    followed INTEGER NOT NULL  -- whether it came after them
) STRICT, WITHOUT ROWID;

-- The rename rules that stored results have been through.
CREATE TABLE renames (rule TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE measures (
    suite   TEXT NOT NULL,
    measure TEXT NOT NULL,
    unit    TEXT NOT NULL,
    better  TEXT NOT NULL,
    PRIMARY KEY (suite, measure)
) STRICT, WITHOUT ROWID;

-- Ids of tracks and runs count from 1 without gaps, and no row is ever deleted.
CREATE TABLE tracks (
    id           INTEGER PRIMARY KEY,
    suite        TEXT NOT NULL,
    branch       TEXT NOT NULL,
    toolchain    TEXT NOT NULL,
    machine      TEXT NOT NULL,
    group_name   TEXT NOT NULL,
    workload     TEXT NOT NULL,
    phase        TEXT NOT NULL,
    parent_phase TEXT NOT NULL,
    measure      TEXT NOT NULL
) STRICT;

CREATE TABLE runs (
    id          INTEGER PRIMARY KEY,
    suite       TEXT    NOT NULL,
    branch      TEXT    NOT NULL,
    commit_hash TEXT    NOT NULL,
    toolchain   TEXT    NOT NULL,
    machine     TEXT    NOT NULL,
    run_key     TEXT    NOT NULL,
    folder      TEXT    NOT NULL, -- stands in for an empty run_key
    tag         TEXT    NOT NULL,
    url         TEXT    NOT NULL,
    subject     TEXT    NOT NULL,
    shared      INTEGER NOT NULL, -- whether its hardware was
    commit_time INTEGER NOT NULL,
    run_time    INTEGER NOT NULL,
    time        INTEGER NOT NULL, -- the timestamp of all its series
    arrived_at  INTEGER NOT NULL,
    held_until  INTEGER NOT NULL, -- from sinks, while its harness is at work
    results     INTEGER NOT NULL, -- 0 once all are withdrawn
    retracted   INTEGER NOT NULL DEFAULT 0, -- how many more are withheld
    expired     INTEGER NOT NULL DEFAULT 0,
    merge_base      TEXT    NOT NULL, -- of a pull request
    merge_base_time INTEGER NOT NULL,
    UNIQUE (suite, time)
) STRICT;
CREATE INDEX runs_by_commit ON runs (suite, commit_hash, time);

-- A part is one file's share of a run. It lasts through appends and rewrites.
CREATE TABLE parts (
    id       INTEGER PRIMARY KEY,
    run_id   INTEGER NOT NULL REFERENCES runs,
    run_time INTEGER NOT NULL
) STRICT;
CREATE INDEX parts_by_run ON parts (run_id);
CREATE INDEX parts_by_run_time ON parts (run_time);

CREATE TABLE drop_parts (
    drop_id INTEGER NOT NULL REFERENCES drops,
    part_id INTEGER NOT NULL REFERENCES parts,
    earlier BLOB, -- the part's results before this drop, if it had any
    PRIMARY KEY (drop_id, part_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX drops_by_part ON drop_parts (part_id);

-- Append-only, but for expiry, which leaves a run one empty withdrawal.
-- Replaying it gives every result that stands.
CREATE TABLE journal (
    seq     INTEGER PRIMARY KEY,
    op      TEXT    NOT NULL CHECK (op IN ('add', 'withdraw', 'describe')),
    run_id  INTEGER NOT NULL REFERENCES runs,
    part_id INTEGER NOT NULL REFERENCES parts,
    drop_id INTEGER NOT NULL REFERENCES drops,
    at      INTEGER NOT NULL,
    results BLOB    NOT NULL -- see results.go
) STRICT;
CREATE INDEX journal_by_run ON journal (run_id);
CREATE INDEX journal_by_part ON journal (part_id);

CREATE TABLE retractions (
    id     INTEGER PRIMARY KEY,
    reason TEXT    NOT NULL,
    scope  TEXT    NOT NULL, -- JSON: its workloads and measures
    at     INTEGER NOT NULL
) STRICT;

-- Where each retraction is in force.
CREATE TABLE covers (
    run_id        INTEGER NOT NULL REFERENCES runs,
    part_id       INTEGER NOT NULL, -- 0 for all of the run's
    retraction_id INTEGER NOT NULL REFERENCES retractions,
    renamed       TEXT    NOT NULL, -- JSON: the keys that its results have been given since
    PRIMARY KEY (run_id, part_id, retraction_id)
) STRICT, WITHOUT ROWID;

-- The results that a part's file gives, and that retractions keep from standing.
CREATE TABLE withheld (
    part_id INTEGER PRIMARY KEY REFERENCES parts,
    results BLOB NOT NULL
) STRICT;

-- The results that stand, laid out for queries: see tile.go.
CREATE TABLE tiles (
    bucket INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    data   BLOB    NOT NULL,
    PRIMARY KEY (bucket, time, run_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE sinks (
    sink     TEXT PRIMARY KEY,
    seq      INTEGER NOT NULL, -- its cursor: it has been given all journal entries up to this
    settings TEXT    NOT NULL  -- those that decide what it is given
) STRICT, WITHOUT ROWID;

-- A run was sent to a sink as it stood at seq.
CREATE TABLE deliveries (
    sink    TEXT    NOT NULL,
    run_id  INTEGER NOT NULL REFERENCES runs,
    seq     INTEGER NOT NULL,
    outcome TEXT    NOT NULL CHECK (outcome IN ('tried', 'taken', 'skipped')),
    PRIMARY KEY (sink, run_id, seq)
) STRICT, WITHOUT ROWID;

-- What is known of a sink's copy of a run: see copy.go.
CREATE TABLE copies (
    sink          TEXT    NOT NULL,
    run_id        INTEGER NOT NULL REFERENCES runs,
    unverified    INTEGER NOT NULL DEFAULT 0,
    verified_seq  INTEGER NOT NULL DEFAULT 0,
    settled_at    INTEGER NOT NULL DEFAULT 0,
    checked_at    INTEGER NOT NULL DEFAULT 0,
    due_at        INTEGER NOT NULL DEFAULT 0,
    tries         INTEGER NOT NULL DEFAULT 0,
    correcting    INTEGER NOT NULL DEFAULT 0,
    missing       INTEGER NOT NULL DEFAULT 0,
    stale         INTEGER NOT NULL DEFAULT 0,
    reason        TEXT    NOT NULL DEFAULT '',
    advice        TEXT    NOT NULL DEFAULT '',
    facts         BLOB    NOT NULL DEFAULT x'',
    refused       BLOB    NOT NULL DEFAULT x'',
    PRIMARY KEY (sink, run_id)
) STRICT;
CREATE INDEX copies_by_due_time ON copies (sink, due_at) WHERE due_at != 0;

-- Every id that has been given out, though its steps may have moved to another.
CREATE TABLE incidents (id INTEGER PRIMARY KEY) STRICT;

CREATE TABLE steps (
    id           INTEGER PRIMARY KEY,
    incident_id  INTEGER NOT NULL,
    track_id     INTEGER NOT NULL REFERENCES tracks,
    base_run_id  INTEGER NOT NULL REFERENCES runs,
    run_id       INTEGER NOT NULL REFERENCES runs,
    level_before REAL    NOT NULL,
    level_after  REAL    NOT NULL,
    confidence   REAL    NOT NULL,
    drift        INTEGER NOT NULL,
    phases       TEXT    NOT NULL, -- JSON
    verdict      TEXT    NOT NULL,
    state        TEXT    NOT NULL,
    news         INTEGER NOT NULL, -- see step.go
    decision     TEXT    NOT NULL, -- what a person made of it, or empty
    note         TEXT    NOT NULL,
    decided_at   INTEGER NOT NULL,
    decided_all  INTEGER NOT NULL,
    decided_on   REAL    NOT NULL -- level_after, as it was then
) STRICT;

CREATE TABLE standings (
    track_id   INTEGER PRIMARY KEY REFERENCES tracks,
    baseline   REAL    NOT NULL,
    since      INTEGER NOT NULL,
    newest     REAL    NOT NULL,
    last_run   INTEGER NOT NULL,
    streak_run INTEGER NOT NULL,
    noise      REAL    NOT NULL
) STRICT;

-- Those that are firing, or that ended within the last day.
CREATE TABLE alerts (
    key   TEXT PRIMARY KEY,
    alert TEXT NOT NULL -- JSON
) STRICT, WITHOUT ROWID;

-- Messages that a webhook has yet to take.
CREATE TABLE outbox (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    alert TEXT NOT NULL -- JSON
) STRICT;
