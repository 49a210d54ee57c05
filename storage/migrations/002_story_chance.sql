-- The story model's chance that the two articles follow one affair.
ALTER TABLE _store.neighbours RENAME COLUMN kinship TO story_chance;
