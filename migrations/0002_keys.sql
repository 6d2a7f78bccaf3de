-- Format 2. The bundled data stays in the binary, and what is stored is filed for look-up.

-- A row keeps a copy of its bundled record only under the team's edits or history, which outlive
-- that record. The edition lets an older binary see that the copy is newer than its own.
ALTER TABLE bugs ADD COLUMN bundled_edition BIGINT;
UPDATE bugs SET bundled = NULL
    WHERE bundled IS NOT NULL AND edits IS NULL
    AND (imported IS NOT NULL OR NOT EXISTS (SELECT 1 FROM changes WHERE bug_id = bugs.id));
DELETE FROM bugs WHERE bundled IS NULL AND imported IS NULL AND edits IS NULL;
UPDATE bugs SET bundled_edition = (SELECT bundled_edition FROM counter) WHERE bundled IS NOT NULL;

DELETE FROM fixes WHERE imported IS NULL;
ALTER TABLE fixes DROP COLUMN bundled;

ALTER TABLE counter DROP COLUMN generation;
ALTER TABLE counter DROP COLUMN bundled_edition;
ALTER TABLE counter DROP COLUMN bundled_digest;

-- A random mark for each of the latest revisions. A search index notes the one that it reflects,
-- and so can tell this database from another, and from an earlier copy that has since moved on.
CREATE TABLE revisions (
    revision BIGINT PRIMARY KEY,
    mark TEXT NOT NULL
);

-- The rest is derived from `bugs`, once for each version of the matching algorithm.
CREATE TABLE fingerprints (
    -- As an answer prints it.
    fingerprint TEXT NOT NULL,
    algorithm TEXT NOT NULL,
    bug_id TEXT NOT NULL,
    PRIMARY KEY (fingerprint, bug_id)
);
CREATE INDEX fingerprints_by_bug ON fingerprints (bug_id);

CREATE TABLE bug_keys (
    lookup_key BIGINT NOT NULL,
    algorithm TEXT NOT NULL,
    bug_id TEXT NOT NULL,
    PRIMARY KEY (lookup_key, algorithm, bug_id)
);
CREATE INDEX bug_keys_by_bug ON bug_keys (bug_id);

-- Every bug up to this revision has its fingerprints and keys under this algorithm.
CREATE TABLE filings (
    algorithm TEXT PRIMARY KEY,
    revision BIGINT NOT NULL
);
