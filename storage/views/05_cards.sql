-- What `events` shows beyond its counts. These are worked out when asked for, so ingestion pays nothing for them.
-- Each has a row an event and is left-joined, which lets DuckDB skip those that a query does not use.

CREATE OR REPLACE VIEW entities AS
SELECT event_id, role, max(name) AS name, count(DISTINCT article_id)::INT AS articles, count(*)::INT AS mentions
FROM (
    SELECT event_id, role, article_id,
           regexp_replace(regexp_replace(name, '\s+', ' ', 'g'),
                          '^((in|at|on|near|bij|op|te) )?((the|an?|The|An?|de|het|een|Het|Een) )?|[''’]s$', '', 'g') AS name
    FROM _store.mentions JOIN _store.arguments USING (mention_id)
)
WHERE length(name) > 1 AND name != 'It' AND lower(name) NOT IN (
    'he', 'she', 'they', 'we', 'you', 'him', 'her', 'them', 'his', 'its', 'their', 'our', 'my', 'me', 'your', 'himself',
    'herself', 'themselves', 'that', 'which', 'there', 'here', 'hij', 'zij', 'ze', 'wij', 'ik', 'je', 'hem', 'haar',
    'hun', 'hen', 'zijn', 'die', 'dat', 'er', 'daar', 'hier'
) AND name NOT IN ('it', 'us', 'who')
GROUP BY event_id, role, lower(name);

CREATE OR REPLACE VIEW _store.event_names AS
SELECT event_id,
       min_by(name, rank, 6) FILTER (role = 'participant') AS participants,
       min_by(name, rank, 3) FILTER (role = 'place') AS places
-- A proper name says more than "police" or "man".
FROM (SELECT *, (-articles * CASE WHEN name = lower(name) THEN 1 ELSE 3 END, -mentions, name) AS rank FROM entities)
GROUP BY event_id;

CREATE OR REPLACE VIEW _store.event_days AS
SELECT event_id, arg_min(happened, (-votes, happened)) AS happened
FROM (SELECT event_id, happened, count(*) AS votes FROM _store.mentions WHERE happened IS NOT NULL GROUP BY ALL)
GROUP BY event_id;

-- A time with a day and no hour counts as the end of that day: it cannot be shown to have come first.
CREATE OR REPLACE VIEW _store.report_order AS
SELECT article_id, outlet_id, dated, duplicate_of,
       (coalesce(epoch_us(dated) // 1000000 + (published_precision IN ('day', 'month', 'year'))::INT * 86399,
                 epoch_us(dated) // 1000000, 1::BIGINT << 36)::HUGEINT << 64) + article_id AS turn
FROM _store.articles;

CREATE OR REPLACE VIEW _store.first_reports AS
SELECT event_id, arg_min(article_id, turn) AS first_article_id, arg_min_null(o.name, turn) AS first_outlet
FROM _store.mentions JOIN _store.report_order USING (article_id) LEFT JOIN _store.outlets o USING (outlet_id)
GROUP BY event_id;
