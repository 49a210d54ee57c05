-- What events' cards, `entities` and `coverage` share.

-- `mention_rows` names a table of mentions. "Trump" and "Republican Donald Trump" count as the "Donald Trump" that
-- the event's other articles have.
CREATE OR REPLACE MACRO _store.entities_of(mention_rows) AS TABLE
SELECT event_id, role, max(unified) AS name, count(DISTINCT article_id)::INT AS articles, count(*)::INT AS mentions,
       bool_or(leads) AS leads, mode(location ORDER BY location) AS location
FROM (
    SELECT event_id, role, article_id, leads, location,
           mode(name) FILTER (surname IS NOT NULL) OVER namesakes AS usual,
           role = 'participant' AND 3 * count(surname) OVER namesakes >= count(*) OVER namesakes AS often_in_full,
           CASE WHEN ends_with(name, ' ' || usual) OR (surname IS NULL AND often_in_full) THEN usual ELSE name END
               AS unified
    FROM _store.arguments JOIN query_table(mention_rows) USING (mention_id)
    WINDOW namesakes AS (PARTITION BY event_id, role, lower(coalesce(surname, name))
                         ORDER BY name ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
GROUP BY event_id, role, lower(unified);

-- A surname or initials that reports use alone, with the participant who has two thirds of its uses in the index.
CREATE OR REPLACE VIEW _store.short_names AS
SELECT short, name FROM (
    SELECT coalesce(short, surname, name) AS short, name, count(*) AS uses,
           bool_or(short IS NOT NULL OR surname IS NULL) AS stood_alone
    FROM _store.arguments WHERE role = 'participant' GROUP BY 1, 2
)
WHERE NOT regexp_full_match(short, 'Court|House|Senate|Council|Committee|Commission|Department|Ministry|Police|Guard'
                                   || '|Army|Party|Bank|Company|Group|University|Union|States|Administration|Post|Times')
WINDOW namesakes AS (PARTITION BY short)
QUALIFY short != name AND bool_or(stood_alone) OVER namesakes
    AND 3 * uses >= 2 * sum(uses) FILTER (short != name) OVER namesakes;

CREATE OR REPLACE MACRO _store.slug(words) AS
trim(regexp_replace(replace(strip_accents(lower(words)), '.', ''), '[^\pL\pN]+', '-', 'g'), '-');

CREATE OR REPLACE VIEW entities AS
SELECT event_id, role, e.name, articles, mentions, leads,
       _store.slug(if(location IS NULL, coalesce(s.name, e.name),
                      concat_ws(' ', location.town, location.region, location.country))) AS entity_id,
       location.region, location.country, location.latitude, location.longitude
FROM _store.entities_of('_store.mentions') e LEFT JOIN _store.short_names s ON short = e.name AND role = 'participant';

CREATE OR REPLACE VIEW aliases AS
SELECT _store.slug(name) AS entity_id, name, short AS alias FROM _store.short_names;

CREATE OR REPLACE MACRO _store.date_only(exactness) AS coalesce(exactness IN ('day', 'month', 'year'), false);

-- Orders reports. One with a day and no hour counts as the end of that day: it cannot be shown to have come first.
CREATE OR REPLACE MACRO _store.report_time(moment, exactness) AS
coalesce(epoch_us(moment) + _store.date_only(exactness)::BIGINT * 86399999999, 1::BIGINT << 62);

CREATE OR REPLACE VIEW _store.report_order AS
SELECT article_id, outlet_id, dated, published_precision, ingested, duplicate_of,
       _store.report_time(dated, published_precision)::HUGEINT * (1::BIGINT << 40) + article_id AS turn
FROM _store.articles;
