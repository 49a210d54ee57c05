-- Hashes of each version of the articles that were forgotten, so that a watched file does not bring them back.
CREATE TABLE _store.forgotten (id_key BIGINT, url_key BIGINT, content_key BIGINT NOT NULL, published TIMESTAMPTZ);
-- A hash of `raw` once that is forgotten, so that the same record is not kept again.
ALTER TABLE _store.rejects ADD COLUMN forgotten_raw VARCHAR;
