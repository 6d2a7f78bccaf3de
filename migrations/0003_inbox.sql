-- Format 3. The inbox becomes a work queue, and `changes` may hold deltas in place of whole records.

-- The error with nothing in it that could be the user's; NULL where no such sample can be made.
ALTER TABLE sightings ADD COLUMN sample TEXT;
-- Where it may be looked up, as OWNER/REPO.
ALTER TABLE sightings ADD COLUMN repository TEXT;
-- The ids of bugs that match the sample, but did not match the error that it was made from.
ALTER TABLE sightings ADD COLUMN near_misses TEXT;
ALTER TABLE sightings ADD COLUMN dismissed_at BIGINT;

-- A revert finds all the bugs that a merge changed.
CREATE INDEX changes_by_revision ON changes (revision);
