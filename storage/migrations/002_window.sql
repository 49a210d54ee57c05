-- Articles that came straight from the web. A window does not drop them early for an old date.
CREATE TABLE _store.fetched (article_id BIGINT NOT NULL);
-- Hashes of dropped articles whose dates would not keep them out, and when each was last seen.
CREATE TABLE _store.expired (id_key BIGINT, url_key BIGINT, content_key BIGINT NOT NULL, seen TIMESTAMPTZ NOT NULL);
