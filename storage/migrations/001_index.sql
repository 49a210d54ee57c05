-- Tables are private and live in `_store`; the public names are in ../views.
-- Only tables with a row or two per article carry an index. Per-mention tables are scanned by one integer column.
CREATE SCHEMA IF NOT EXISTS _store;

CREATE TABLE _store.settings (name VARCHAR NOT NULL, value VARCHAR NOT NULL);
-- The last id handed out of each kind, and how far reclustering has come. Ids are never reused.
CREATE TABLE _store.counters (name VARCHAR NOT NULL, value BIGINT NOT NULL);
CREATE TABLE _store.model_files (name VARCHAR NOT NULL, content BLOB USING COMPRESSION uncompressed);

CREATE TABLE _store.outlets (outlet_id BIGINT NOT NULL, name VARCHAR NOT NULL);
CREATE TABLE _store.outlet_aliases (
    key VARCHAR NOT NULL, brand VARCHAR NOT NULL, alias VARCHAR NOT NULL, outlet_id BIGINT NOT NULL
);

CREATE TABLE _store.articles (
    article_id BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    external_id VARCHAR,
    url VARCHAR,
    source VARCHAR,
    outlet_id BIGINT,
    lang VARCHAR,
    title VARCHAR,
    text VARCHAR,
    text_status VARCHAR NOT NULL,
    spans VARCHAR,  -- JSON: the mentions that came with the article, if any did
    extra VARCHAR,
    published TIMESTAMPTZ,
    published_precision VARCHAR,
    dated TIMESTAMPTZ,  -- `published`, unless that lay in the future
    ingested TIMESTAMPTZ NOT NULL,
    updated TIMESTAMPTZ NOT NULL,
    duplicate_of BIGINT,
    main_mention_id BIGINT,
    main_event_id BIGINT
);
CREATE INDEX articles_by_id ON _store.articles (article_id);

-- Every version of an article that was taken in, as hashes: what it was known by, and what it said.
CREATE TABLE _store.revisions (
    article_id BIGINT NOT NULL,
    revision INTEGER NOT NULL,
    id_key BIGINT,
    url_key BIGINT,
    content_key BIGINT NOT NULL,
    details_key BIGINT NOT NULL,
    published TIMESTAMPTZ
);

CREATE TABLE _store.signatures (article_id BIGINT NOT NULL, signature BLOB USING COMPRESSION uncompressed);
-- In parts, because DuckDB keeps values of 4 kB and more in blocks of their own, which wastes a third of the space.
CREATE TABLE _store.features (
    article_id BIGINT NOT NULL, part INTEGER NOT NULL, content BLOB USING COMPRESSION uncompressed
);
CREATE INDEX features_by_article ON _store.features (article_id);
CREATE TABLE _store.neighbours (
    article_a BIGINT NOT NULL, article_b BIGINT NOT NULL, similarity FLOAT NOT NULL,
    kinship FLOAT  -- the chance that the two follow one affair
);
-- Each article's words by their initial: see ../words.py.
CREATE TABLE _store.words (
    article_id BIGINT NOT NULL,
    a VARCHAR, b VARCHAR, c VARCHAR, d VARCHAR, e VARCHAR, f VARCHAR, g VARCHAR, h VARCHAR, i VARCHAR,
    j VARCHAR, k VARCHAR, l VARCHAR, m VARCHAR, n VARCHAR, o VARCHAR, p VARCHAR, q VARCHAR, r VARCHAR,
    s VARCHAR, t VARCHAR, u VARCHAR, v VARCHAR, w VARCHAR, x VARCHAR, y VARCHAR, z VARCHAR
);

CREATE TABLE _store.mentions (
    mention_id BIGINT NOT NULL,
    article_id BIGINT NOT NULL,
    event_id BIGINT NOT NULL,
    ordinal INTEGER NOT NULL,
    in_title BOOLEAN NOT NULL,
    start_char INTEGER NOT NULL,
    end_char INTEGER NOT NULL,
    sentence_start INTEGER NOT NULL,
    sentence_end INTEGER NOT NULL,
    phrase VARCHAR,
    leads BOOLEAN NOT NULL,
    salience FLOAT,
    prominence VARCHAR,
    realis VARCHAR,
    sentiment VARCHAR,
    happened DATE
);
CREATE TABLE _store.arguments (
    mention_id BIGINT NOT NULL, role VARCHAR NOT NULL, start_char INTEGER NOT NULL, end_char INTEGER NOT NULL,
    name VARCHAR NOT NULL,  -- in full; the span may be a part or a short form of it
    surname VARCHAR  -- its last word, if that alone would mean the same
);

-- The pair model's links (`linked`) and near misses. In both tables, mention_a < mention_b.
CREATE TABLE _store.pairs (
    mention_a BIGINT NOT NULL, mention_b BIGINT NOT NULL, score FLOAT NOT NULL, linked BOOLEAN NOT NULL
);
-- Scores of pairs as the cross-encoder corrected them. Reclustering prefers these.
CREATE TABLE _store.rereadings (mention_a BIGINT NOT NULL, mention_b BIGINT NOT NULL, score FLOAT NOT NULL);
CREATE TABLE _store.graph_links (mention_a BIGINT NOT NULL, mention_b BIGINT NOT NULL, score FLOAT NOT NULL);

-- A summary of each event's mentions, rewritten in the transaction that changes them.
CREATE TABLE _store.events (
    event_id BIGINT NOT NULL,
    title VARCHAR,
    title_mention_id BIGINT NOT NULL,
    first_seen TIMESTAMPTZ,
    last_seen TIMESTAMPTZ,
    last_ingested TIMESTAMPTZ NOT NULL,
    mentions INTEGER NOT NULL,
    articles INTEGER NOT NULL,
    reports INTEGER NOT NULL,
    lead_articles INTEGER NOT NULL,
    sources INTEGER NOT NULL,
    title_article_id BIGINT,
    participants VARCHAR[],
    places VARCHAR[],
    happened DATE,
    first_article_id BIGINT,
    first_outlet_id BIGINT
);

-- Append-only. A null event means that the mention is gone.
CREATE TABLE _store.memberships (mention_id BIGINT NOT NULL, event_id BIGINT, changed TIMESTAMPTZ NOT NULL);
-- Ids that are no longer events. `target_id` is always a current event, or null if nothing is left of it.
CREATE TABLE _store.event_aliases (alias_id BIGINT NOT NULL, target_id BIGINT);
CREATE TABLE _store.changes (
    seq BIGINT NOT NULL, changed TIMESTAMPTZ NOT NULL, kind VARCHAR NOT NULL, event_id BIGINT NOT NULL,
    other_event_id BIGINT, cause VARCHAR NOT NULL
);

-- A person's decisions. A constraint sleeps while one of its mentions is gone; the anchor finds that mention again.
CREATE TABLE _store.constraints (
    correction_id BIGINT NOT NULL, mention_a BIGINT NOT NULL, mention_b BIGINT NOT NULL, must_link BOOLEAN NOT NULL
);
CREATE TABLE _store.anchors (
    mention_id BIGINT NOT NULL, article_id BIGINT NOT NULL, in_title BOOLEAN NOT NULL,
    sentence VARCHAR NOT NULL, phrase VARCHAR NOT NULL, phrase_offset INTEGER NOT NULL
);

CREATE TABLE _store.rejects (
    origin VARCHAR, position BIGINT, reason VARCHAR NOT NULL, raw VARCHAR, rejected TIMESTAMPTZ NOT NULL
);
CREATE TABLE _store.runs (
    run_id BIGINT NOT NULL, job VARCHAR NOT NULL, started TIMESTAMPTZ NOT NULL, ended TIMESTAMPTZ,
    outcome VARCHAR NOT NULL, counts VARCHAR, error VARCHAR
);
