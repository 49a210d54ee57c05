-- JSON: `[in_title, start, end]` of each part that the model did not read.
ALTER TABLE _store.articles ADD COLUMN furniture VARCHAR;
-- The title without furniture and markup, where that differs.
ALTER TABLE _store.articles ADD COLUMN headline VARCHAR;
-- A hash that is the same whichever site's name stands beside the headline.
ALTER TABLE _store.articles ADD COLUMN headline_key BIGINT;

-- Hashes of the passages of each site's latest articles, and of those that were found to be furniture.
CREATE TABLE _store.passages (
    article_id BIGINT NOT NULL, site BIGINT NOT NULL, headline BIGINT NOT NULL, marks BLOB NOT NULL,
    repeated BLOB NOT NULL
);
