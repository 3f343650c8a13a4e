-- See Step and Level in step.go. All tracks are judged at each start, which fills these in.
ALTER TABLE steps ADD COLUMN adjusted REAL NOT NULL DEFAULT 0;
ALTER TABLE track_states ADD COLUMN sensitivity REAL NOT NULL DEFAULT 0;
ALTER TABLE track_states ADD COLUMN shared_noise REAL NOT NULL DEFAULT 0;
ALTER TABLE track_states ADD COLUMN flaky TEXT NOT NULL DEFAULT '';

-- See Mute in mute.go.
CREATE TABLE mutes (
    id         INTEGER PRIMARY KEY,
    labels     TEXT NOT NULL, -- JSON
    reason     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    ends_at    INTEGER NOT NULL -- 0 if it has no end
) STRICT;
