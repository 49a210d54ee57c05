CREATE OR REPLACE MACRO current_story(id) AS
coalesce((SELECT _to FROM _store.story_aliases _aliases(_from, _to) WHERE _from = id), id);

-- A delay is exact only between two reports that both give the hour. Otherwise it is in whole days.
CREATE OR REPLACE VIEW coverage AS
SELECT c.event_id, o.name AS outlet, first_report, c.first_article_id, c.articles, independent,
       CASE WHEN _store.date_only(first_precision) OR _store.date_only(earliest.published_precision)
            THEN 86400 * date_diff('day', make_timestamp(epoch_us(earliest.dated)), make_timestamp(epoch_us(first_report)))
            ELSE date_diff('second', earliest.dated, first_report) END AS delay_seconds,
       first_precision AS published_precision
FROM (
    SELECT event_id, outlet_id, arg_min(dated, turn) AS first_report, arg_min(article_id, turn) AS first_article_id,
           arg_min_null(published_precision, turn) AS first_precision,
           count(DISTINCT article_id)::INT AS articles, bool_or(duplicate_of IS NULL) AS independent
    FROM _store.mentions JOIN _store.report_order USING (article_id) GROUP BY ALL
) c
JOIN _store.outlets o USING (outlet_id) JOIN _store.events e USING (event_id)
JOIN _store.articles earliest ON earliest.article_id = e.first_article_id;

-- A story's key events: what one of its articles is mainly about, and what one leads with and another confirms.
-- Macros, because DuckDB would work out every story before it looked at a caller's filter. Null stands for all.
CREATE OR REPLACE MACRO _store.key_events(story_or_null) AS TABLE
SELECT story_id, event_id, count(DISTINCT article_id)::INT AS story_articles, min(dated) AS first_report,
       bool_or(event_id = main_event_id) AS main, count(DISTINCT article_id) FILTER (leads) AS leading_articles,
       bool_or(event_id = main_event_id AND in_title) AS headlined,
       mode(left(lower(phrase), 5) ORDER BY mention_id) AS stem
FROM _store.story_members JOIN _store.articles USING (article_id) JOIN _store.mentions USING (article_id)
WHERE story_or_null IS NULL OR story_id = story_or_null GROUP BY story_id, event_id
HAVING main OR (bool_or(leads) AND count(DISTINCT coalesce(duplicate_of, article_id)) >= 2)
-- Where outlets do confirm each other, what one of them merely repeats is most likely its own teaser.
QUALIFY main OR count(DISTINCT outlet_id) != 1 OR max(count(DISTINCT outlet_id)) OVER (PARTITION BY story_id) = 1;

-- Linking may leave a happening in pieces. Two are taken for one if they have the same title; or, unless their days
-- lie far apart, much the same title, or the same word and first participant; or on one day, if the lesser's title
-- only adds to the other's.
CREATE OR REPLACE MACRO _store.same_happening(one, other) AS
(one.words = other.words AND len(one.words) > 0) OR coalesce(abs(one.happened - other.happened), 0) <= 3 AND (
    3 * len(list_intersect(one.words, other.words)) >= greatest(1, len(one.words) + len(other.words))
    OR one.happened = other.happened AND len(other.words) > 1 AND list_has_all(one.words, other.words)
    OR one.stem = other.stem AND one.who = other.who AND abs(one.day - other.day) <= 3);

-- To share a month does not make two titles alike, and a full name counts once.
CREATE OR REPLACE MACRO _store.telling_words(title, participants) AS list_sort(list_distinct([
    word FOR word IN regexp_extract_all(lower(regexp_replace(title, '(\pL+ )?\d{4}\)$', '')), '\pL{4,}|\d+')
    IF NOT contains(lower(coalesce(array_to_string(participants, ','), '')), word || ' ')]));

-- A row that `repeats` another is a piece of that event. Background came well before the story, or belongs to others.
-- A large story keeps what much of it tells, and an article's own news once it is confirmed or while it is fresh.
CREATE OR REPLACE MACRO _store.timeline_of(story_or_null) AS TABLE
WITH keyed AS (
    SELECT k.*, e.articles, e.title, e.participants, e.happened,
           coalesce(happened, make_timestamp(epoch_us(coalesce(e.first_seen, first_report)))::DATE) AS day,
           make_timestamp(epoch_us(min(first_report) OVER story))::DATE AS opened,
           max(story_articles) OVER story AS widest
    FROM _store.key_events(story_or_null) k LEFT JOIN _store.events e USING (event_id)
    WINDOW story AS (PARTITION BY k.story_id)
    QUALIFY widest < 6 OR 3 * story_articles >= widest OR (leading_articles > 1 AND 10 * story_articles >= widest)
        OR (main AND leading_articles > 0 AND story_articles > 1 AND e.articles >= 3)
        OR (headlined AND (e.articles >= 5 OR epoch(max(first_report) OVER story) - epoch(first_report) < 86400))
), told AS (
    SELECT *, row_number() OVER (PARTITION BY story_id ORDER BY story_articles DESC, main DESC, event_id) AS rank,
           {'event_id': event_id, 'happened': happened, 'day': day, 'stem': stem, 'who': participants[1],
            'words': _store.telling_words(title, participants)} AS piece
    FROM keyed
), folded AS (
    SELECT *, [better.event_id FOR better IN largest[:rank - 1] IF _store.same_happening(piece, better)][1] AS repeats,
           (rank > 1 OR NOT main) AND coalesce(
               day < opened - 7 OR (NOT main AND 3 * story_articles < least(articles, widest))
               OR (NOT main AND happened IS NULL AND widest >= 6)
               OR (10 * story_articles < articles AND (happened IS NULL OR NOT main)), false) AS background
    FROM (SELECT *, min_by(piece, rank, 200) OVER (PARTITION BY story_id) AS largest FROM told)
)
SELECT story_id, event_id, story_articles, first_report, main, day, background,
       NOT background AND (rank = 1 OR repeats IS NULL AND leading_articles > 1 AND 10 * story_articles >= widest
           AND coalesce(title, '') NOT SIMILAR TO '\S+ \(.*'  -- "Incident (May 2020)"
           AND row_number() OVER (PARTITION BY story_id
                                  ORDER BY background OR repeats IS NOT NULL, leading_articles DESC, rank) <= 5) AS major,
       repeats
FROM folded;

CREATE OR REPLACE VIEW timelines AS FROM _store.timeline_of(NULL::BIGINT);

CREATE OR REPLACE VIEW _store.story_counts AS
SELECT story_id, min(dated) AS first_seen, max(dated) AS last_seen, max(ingested) AS last_ingested,
       count(*)::INT AS articles, count(*) FILTER (duplicate_of IS NULL)::INT AS reports,
       count(DISTINCT outlet_id) FILTER (duplicate_of IS NULL)::INT AS sources
FROM _store.story_members JOIN _store.articles USING (article_id)
GROUP BY story_id;

-- A story is named after its most typical headline, and until it is reclustered after its first. A question, a
-- quotation or a column's heading does not say what happened.
CREATE OR REPLACE VIEW _store.story_titles AS
SELECT story_id, arg_min(coalesce(a.title, e.title), rank) AS title, arg_min(a.article_id, rank) AS title_article_id
FROM (
    SELECT story_id, article_id, coalesce(headline, title) AS title, main_event_id,
           (title IS NULL, duplicate_of IS NOT NULL,
            regexp_matches(title, '\?|^[''"‘“]|^(Why|How|Opinion|Analysis|Watch|Live|Waarom|Hoe)\b'),
            -centrality, article_id) AS rank
    FROM _store.story_members JOIN _store.articles USING (article_id)
) a LEFT JOIN (
    -- Without this filter, every event's title would be unpacked.
    FROM _store.events WHERE event_id IN (SELECT main_event_id FROM _store.articles WHERE title IS NULL)
) e ON e.event_id = a.main_event_id AND a.title IS NULL
GROUP BY story_id;

-- A macro, because DuckDB would not pass a list of ids on to each of its parts. A story has the card of the event
-- that most of its reports are mainly about; the next ones lend names that this one lacks.
CREATE OR REPLACE MACRO _store.stories_among(ids) AS TABLE
SELECT story_id, title, first_seen, last_seen, articles, reports, sources,
       coalesce(events, 0)::INT AS events, title_article_id, main_event_id, happened,
       coalesce(participants, []) AS participants, coalesce(places, []) AS places,
       location.region, location.country, location.latitude, location.longitude
FROM (FROM _store.story_counts WHERE ids IS NULL OR story_id IN ids)
JOIN (FROM _store.story_titles WHERE ids IS NULL OR story_id IN ids) USING (story_id)
LEFT JOIN (
    SELECT story_id, count(*) AS events FROM _store.events JOIN _store.story_members ON article_id = title_article_id
    WHERE ids IS NULL OR story_id IN ids GROUP BY story_id
) USING (story_id)
LEFT JOIN (
    SELECT story_id, arg_min(event_id, rank) AS main_event_id, arg_min_null(happened, rank) AS happened,
           arg_min(participants, rank) FILTER (len(participants) > 0) AS participants,
           arg_min(places, (location IS NULL, rank)) FILTER (len(places) > 0) AS places,
           arg_min(location, rank) AS location
    FROM (
        SELECT story_id, main_event_id AS event_id, (-count(*) FILTER (duplicate_of IS NULL), min(article_id)) AS rank
        FROM _store.story_members JOIN _store.articles USING (article_id)
        WHERE ids IS NULL OR story_id IN ids GROUP BY 1, 2
    ) JOIN _store.events USING (event_id) GROUP BY story_id
) USING (story_id);

CREATE OR REPLACE VIEW stories AS FROM _store.stories_among(NULL::BIGINT[]);

-- How long before the index's latest article each one appeared. Undated ones go by their arrival.
CREATE OR REPLACE VIEW _store.article_ages AS
SELECT story_id, first_story_id, outlet_id, duplicate_of,
       coalesce(epoch(latest) - epoch(dated), epoch(last_ingested) - epoch(ingested)) / 3600 AS hours_old
FROM _store.story_members JOIN _store.articles USING (article_id),
     (SELECT max(dated) AS latest, max(ingested) AS last_ingested FROM _store.articles);

-- A source is new if it took a story up in the latest window, having been silent on it for the three before.
-- That is judged within each part that was once a story of its own, so a merge can only raise the count.
CREATE OR REPLACE MACRO _store.growth(window_hours) AS TABLE
SELECT story_id,
       count(DISTINCT outlet_id) FILTER (oldest < window_hours)::INT AS new_sources,
       count(DISTINCT outlet_id) FILTER (oldest >= window_hours)::INT AS earlier_sources,
       sum(recent)::INT AS new_reports
FROM (
    SELECT story_id, first_story_id, outlet_id, max(hours_old) AS oldest,
           count(*) FILTER (hours_old < window_hours) AS recent
    FROM _store.article_ages WHERE duplicate_of IS NULL AND hours_old < 4 * window_hours GROUP BY ALL
)
GROUP BY story_id HAVING bool_or(oldest < window_hours);

CREATE OR REPLACE MACRO _store.trending(window_hours) AS TABLE
SELECT story_id, new_sources, earlier_sources, new_reports, oldest < window_hours AS is_new,
       row_number() OVER (ORDER BY new_sources DESC, new_reports DESC, oldest, story_id)::INT AS rank
FROM _store.growth(window_hours) JOIN (
    SELECT story_id, max(hours_old) AS oldest FROM _store.article_ages WHERE duplicate_of IS NULL
    GROUP BY story_id HAVING count(*) >= 2
) USING (story_id);

CREATE OR REPLACE VIEW trending AS
SELECT t.*, s.* EXCLUDE (story_id) FROM _store.trending(24) t LEFT JOIN stories s USING (story_id) ORDER BY rank;

-- The titles are those of the time. Where one was not kept, an event that still exists lends its present one.
CREATE OR REPLACE VIEW corrections AS
SELECT correction_id, kind, made, author, note, c.event_id, other_event_id, undone, moved_mentions, undone_by,
       story_id, other_story_id, coalesce(c.title, one.title) AS title, coalesce(other_title, other.title) AS other_title,
       coalesce(moved_articles, 0)::INT AS moved_articles, coalesce(other_articles, 0)::INT AS other_articles
FROM _store.corrections c LEFT JOIN (
    SELECT correction_id, list(mention_id ORDER BY mention_id) FILTER (moved) AS moved_mentions,
           count(DISTINCT article_id) FILTER (moved) AS moved_articles,
           count(DISTINCT article_id) FILTER (NOT moved) AS other_articles
    FROM _store.correction_mentions GROUP BY ALL
    UNION ALL SELECT correction_id, NULL, count(*) FILTER (side = 'moved'), count(*) FILTER (side != 'moved')
    FROM _store.correction_articles GROUP BY correction_id
) USING (correction_id)
LEFT JOIN _store.events one ON one.event_id = c.event_id LEFT JOIN _store.events other ON other.event_id = other_event_id;

CREATE OR REPLACE VIEW alerts AS
SELECT alert_id, l.uid, watch_id, w.name AS watch, raised, kind,
       coalesce(s.story_id, current_story(l.story_id)) AS story_id, current_event(l.event_id) AS event_id,
       article_id, coalesce(a.headline, a.title, e.title) AS title, url, o.name AS outlet, published,
       delivery, attempts, next_attempt, last_error
FROM _store.alerts l JOIN _store.watches w USING (watch_id)
LEFT JOIN _store.story_members s USING (article_id) LEFT JOIN _store.articles a USING (article_id)
LEFT JOIN _store.outlets o USING (outlet_id) LEFT JOIN _store.events e ON e.event_id = a.main_event_id;

CREATE OR REPLACE VIEW watches AS
SELECT watch_id, name, words, participant, place, source, lang, current_event(event_id) AS event_id, min_sources,
       webhook_host AS webhook, created, coalesce(alerts, 0)::INT AS alerts, last_alert,
       coalesce(undelivered, 0)::INT AS undelivered, last_error
FROM _store.watches LEFT JOIN (
    SELECT watch_id, count(*) AS alerts, max(raised) AS last_alert,
           count(*) FILTER (delivery IN ('waiting', 'failed')) AS undelivered,
           arg_max(last_error, alert_id) FILTER (delivery != 'delivered') AS last_error
    FROM _store.alerts GROUP BY watch_id
) USING (watch_id)
WHERE removed IS NULL;
