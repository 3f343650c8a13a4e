ALTER TABLE tiles RENAME TO chunks;
ALTER TABLE covers RENAME TO tombstones;
ALTER TABLE withheld RENAME TO retracted_results;
ALTER TABLE standings RENAME TO track_states;

-- See TrackState in step.go. All tracks are judged at each start, which fills these in.
ALTER TABLE track_states ADD COLUMN sum_of_squares REAL NOT NULL DEFAULT 0;
ALTER TABLE track_states ADD COLUMN df REAL NOT NULL DEFAULT 0;
ALTER TABLE track_states ADD COLUMN max_missed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE track_states ADD COLUMN replaced INTEGER NOT NULL DEFAULT 0;
DELETE FROM track_states WHERE last_run = 0;

-- The incident that one of its steps last moved to, or 0.
ALTER TABLE incidents ADD COLUMN moved_to INTEGER NOT NULL DEFAULT 0;

-- The tracks of expired pull requests are deleted, so their ids have gaps.
-- Without this index, the check of each deletion would read all steps.
CREATE INDEX steps_by_track ON steps (track_id);

-- A pull request has measures of its own, so that it fixes nothing for a branch.
ALTER TABLE measures RENAME TO old_measures;
CREATE TABLE measures (
    suite        TEXT NOT NULL,
    pull_request TEXT NOT NULL, -- its branch, or empty for all other branches
    measure      TEXT NOT NULL,
    unit         TEXT NOT NULL,
    better       TEXT NOT NULL,
    PRIMARY KEY (suite, pull_request, measure)
) STRICT, WITHOUT ROWID;
INSERT INTO measures
    SELECT suite, pull_request, measure, unit, better
    FROM (SELECT DISTINCT suite, iif(branch GLOB 'pr/*', branch, '') AS pull_request, measure FROM tracks)
    JOIN old_measures USING (suite, measure);
DROP TABLE old_measures;
