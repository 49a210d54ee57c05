-- A removed watch keeps its row, so that its past alerts keep their name.
ALTER TABLE _store.watches ADD COLUMN removed TIMESTAMPTZ;
