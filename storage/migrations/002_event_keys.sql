-- What FAISS finds an event by. An event that has no text left has none.
CREATE TABLE _store.event_keys (event_id BIGINT NOT NULL, key BLOB USING COMPRESSION uncompressed);
-- Events that changed without the linker. It makes their keys anew before it links anything.
CREATE TABLE _store.stale_events (event_id BIGINT NOT NULL);
INSERT INTO _store.stale_events SELECT event_id FROM _store.events;
