CREATE TABLE _store.feeds (
    feed_id BIGINT NOT NULL,
    url VARCHAR NOT NULL,
    title VARCHAR,
    source VARCHAR,  -- the publisher, if the user named one
    every_seconds DOUBLE,  -- null: the service's setting
    fetch_pages BOOLEAN NOT NULL,
    added TIMESTAMPTZ NOT NULL,
    last_polled TIMESTAMPTZ,
    last_success TIMESTAMPTZ,
    last_article TIMESTAMPTZ,
    next_poll TIMESTAMPTZ NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    error VARCHAR,
    page_error VARCHAR,
    moved_to VARCHAR,
    articles BIGINT NOT NULL DEFAULT 0,
    usual_gap_seconds DOUBLE,  -- a running mean of the time between polls that bring news
    etag VARCHAR,
    last_modified VARCHAR,
    digest VARCHAR
);
-- Fingerprints of each feed's recent entries, as JSON.
CREATE TABLE _store.feed_items (feed_id BIGINT NOT NULL, number BIGINT NOT NULL, facts VARCHAR NOT NULL);

-- Articles that were acknowledged and are not yet indexed. Lower lanes go first.
CREATE TABLE _store.inbox (
    seq BIGINT NOT NULL,
    lane TINYINT NOT NULL,
    received TIMESTAMPTZ NOT NULL,
    name VARCHAR,  -- shared by the versions of one article
    size INTEGER NOT NULL,
    record VARCHAR NOT NULL USING COMPRESSION uncompressed
);
-- Files of watched folders, as they were when they were read.
CREATE TABLE _store.watched_files (path VARCHAR NOT NULL, state VARCHAR NOT NULL);
