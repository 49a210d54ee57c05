-- What events' cards, `entities` and `coverage` share.

-- `mention_rows` names a table of mentions. "Trump" and "Republican Donald Trump" count as the "Donald Trump" that
-- the event's other articles have.
CREATE OR REPLACE MACRO _store.entities_of(mention_rows) AS TABLE
SELECT event_id, role, max(unified) AS name, count(DISTINCT article_id)::INT AS articles, count(*)::INT AS mentions,
       bool_or(leads) AS leads
FROM (
    SELECT event_id, role, article_id, leads,
           mode(name) FILTER (surname IS NOT NULL) OVER namesakes AS usual,
           role = 'participant' AND 3 * count(surname) OVER namesakes >= count(*) OVER namesakes AS often_in_full,
           CASE WHEN ends_with(name, ' ' || usual) OR (surname IS NULL AND often_in_full) THEN usual ELSE name END
               AS unified
    FROM _store.arguments JOIN query_table(mention_rows) USING (mention_id)
    WINDOW namesakes AS (PARTITION BY event_id, role, lower(coalesce(surname, name))
                         ORDER BY name ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
GROUP BY event_id, role, lower(unified);

CREATE OR REPLACE VIEW entities AS FROM _store.entities_of('_store.mentions');

CREATE OR REPLACE MACRO _store.date_only(exactness) AS coalesce(exactness IN ('day', 'month', 'year'), false);

-- Orders reports. One with a day and no hour counts as the end of that day: it cannot be shown to have come first.
CREATE OR REPLACE MACRO _store.report_time(moment, exactness) AS
coalesce(epoch_us(moment) + _store.date_only(exactness)::BIGINT * 86399999999, 1::BIGINT << 62);

CREATE OR REPLACE VIEW _store.report_order AS
SELECT article_id, outlet_id, dated, published_precision, ingested, duplicate_of,
       _store.report_time(dated, published_precision)::HUGEINT * (1::BIGINT << 40) + article_id AS turn
FROM _store.articles;
