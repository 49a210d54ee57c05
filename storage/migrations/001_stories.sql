-- Stories, the log of corrections, and alerts.

CREATE TABLE _store.story_members (
    article_id BIGINT NOT NULL,
    story_id BIGINT NOT NULL,
    first_story_id BIGINT NOT NULL,  -- where it was put on arrival, which no later merge changes
    centrality FLOAT NOT NULL,  -- its kinship with the rest of the story, as of the last recluster
    placement BIGINT NOT NULL  -- counts up; reclustering looks at what was placed since its last run
);
-- Ids that are no longer stories. `target_id` is the story that took most of their articles.
CREATE TABLE _store.story_aliases (alias_id BIGINT NOT NULL, target_id BIGINT NOT NULL);

-- What a person decided, and about which mentions. `_store.constraints` is derived from these two.
CREATE TABLE _store.corrections (
    correction_id BIGINT NOT NULL, kind VARCHAR NOT NULL, made TIMESTAMPTZ NOT NULL, author VARCHAR, note VARCHAR,
    event_id BIGINT NOT NULL, other_event_id BIGINT NOT NULL, undone TIMESTAMPTZ
);
-- `moved` mentions changed event; the others are those that they joined, or left.
CREATE TABLE _store.correction_mentions (
    correction_id BIGINT NOT NULL, mention_id BIGINT NOT NULL, article_id BIGINT NOT NULL, moved BOOLEAN NOT NULL
);

CREATE TABLE _store.watches (
    watch_id BIGINT NOT NULL, name VARCHAR NOT NULL, words VARCHAR, participant VARCHAR, place VARCHAR,
    source VARCHAR, lang VARCHAR, event_id BIGINT, min_sources INTEGER NOT NULL, webhook_host VARCHAR,
    uid VARCHAR NOT NULL, created TIMESTAMPTZ NOT NULL
);
-- Apart from the watches, because no view may show these.
CREATE TABLE _store.webhooks (watch_id BIGINT NOT NULL, url VARCHAR NOT NULL, secret VARCHAR NOT NULL);
CREATE TABLE _store.alerts (
    alert_id BIGINT NOT NULL, uid VARCHAR NOT NULL, watch_id BIGINT NOT NULL, raised TIMESTAMPTZ NOT NULL,
    kind VARCHAR NOT NULL, story_id BIGINT NOT NULL, event_id BIGINT, article_id BIGINT NOT NULL,
    delivery VARCHAR NOT NULL, attempts INTEGER NOT NULL, next_attempt TIMESTAMPTZ, last_error VARCHAR
);
