-- Of a large event: the outlets that its `sources` counts, so that new articles can be added to that.
ALTER TABLE _store.events ADD COLUMN voices BIGINT[];
