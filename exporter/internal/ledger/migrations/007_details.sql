-- See Labels.Details in package result.
ALTER TABLE runs ADD COLUMN details TEXT NOT NULL DEFAULT '';
