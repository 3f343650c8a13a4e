-- See Step in step.go. All tracks are judged at each start, which fills in the recoveries.
ALTER TABLE steps ADD COLUMN recovered_run INTEGER NOT NULL DEFAULT 0;
ALTER TABLE steps ADD COLUMN recovered_track INTEGER NOT NULL DEFAULT 0;
ALTER TABLE steps ADD COLUMN bisection TEXT NOT NULL DEFAULT '{}'; -- JSON

-- See DecisionRecord in decision.go. It starts with the decisions that are in force.
CREATE TABLE decisions (
    id         INTEGER PRIMARY KEY,
    steps      TEXT NOT NULL, -- JSON
    state      TEXT NOT NULL,
    note       TEXT NOT NULL,
    decided_by TEXT NOT NULL,
    decided_at INTEGER NOT NULL
) STRICT;
INSERT INTO decisions
    SELECT NULL, json_group_array(id ORDER BY id), decision, note, '', decided_at FROM steps
    WHERE decision != '' GROUP BY decided_at, decision, note ORDER BY decided_at;
