-- See profile.go. A row outlasts its content, so that its file is not taken in again.
CREATE TABLE profiles (
    id         INTEGER PRIMARY KEY,
    folder     TEXT    NOT NULL, -- with its last slash
    parent     TEXT    NOT NULL, -- the folder above that
    name       TEXT    NOT NULL,
    modified   INTEGER NOT NULL,
    content    BLOB    NOT NULL,
    size       INTEGER NOT NULL,
    labels     TEXT    NOT NULL, -- JSON
    commit_key TEXT    NOT NULL, -- the start of its commit, which may be given short
    arrived_at INTEGER NOT NULL,
    run_id     INTEGER NOT NULL, -- 0 until it has a run
    distance   INTEGER NOT NULL, -- from that run's file
    expired    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (folder, name, modified, content)
) STRICT;
CREATE INDEX profiles_by_parent ON profiles (parent) WHERE NOT expired;
CREATE INDEX profiles_by_commit ON profiles (commit_key) WHERE NOT expired;
CREATE INDEX profiles_by_run ON profiles (run_id) WHERE NOT expired;

-- The bytes of each profile, as they came, in zstd.
CREATE TABLE profile_contents (
    hash BLOB PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

-- Where the files of each run lay, for the profiles that come after them.
CREATE TABLE run_files (
    folder   TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    run_id   INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    PRIMARY KEY (folder, name, run_id)
) STRICT, WITHOUT ROWID;

-- Trimming a path of all its characters but the slash leaves its folder.
INSERT INTO run_files
    SELECT folder, substr(path, length(folder) + 1), run_id, modified FROM (
        SELECT path, rtrim(path, replace(path, '/', '')) AS folder, run_id, max(runs.time),
            coalesce(state ->> '$.accepted.stamp.modified', 0) / 1000000 AS modified
        FROM files JOIN drop_parts ON drop_id = state ->> '$.accepted.drop'
            JOIN parts ON parts.id = part_id JOIN runs ON runs.id = run_id
        WHERE results + retracted > 0 GROUP BY path);
