-- A correction names two events or two stories, and keeps the titles that they had then.
ALTER TABLE _store.corrections ALTER COLUMN event_id DROP NOT NULL;
ALTER TABLE _store.corrections ALTER COLUMN other_event_id DROP NOT NULL;
ALTER TABLE _store.corrections ADD COLUMN story_id BIGINT;
ALTER TABLE _store.corrections ADD COLUMN other_story_id BIGINT;
ALTER TABLE _store.corrections ADD COLUMN title VARCHAR;
ALTER TABLE _store.corrections ADD COLUMN other_title VARCHAR;
ALTER TABLE _store.corrections ADD COLUMN undone_by VARCHAR;

-- The articles that a correction of stories `moved`, those that they `joined`, and those that they `left`.
CREATE TABLE _store.correction_articles (
    correction_id BIGINT NOT NULL, article_id BIGINT NOT NULL, side VARCHAR NOT NULL
);
