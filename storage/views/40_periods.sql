-- Events and stories, counted within a period.

-- `tellings` names a table with a row for each article that tells an event or story: `id, article_id, report,
-- outlet_id, leads, mentions`. A report speaks for the outlet that carried it first.
CREATE OR REPLACE MACRO _store.counts_of(tellings) AS TABLE
SELECT id, sum(mentions)::INT AS mentions, sum(articles)::INT AS articles, count(*)::INT AS reports,
       sum(leading_articles)::INT AS lead_articles, count(DISTINCT voice)::INT AS sources
FROM (
    SELECT id, sum(mentions) AS mentions, count(*) AS articles, count(*) FILTER (leads) AS leading_articles,
           arg_min(outlet_id, article_id) AS voice
    FROM query_table(tellings) GROUP BY id, report
)
GROUP BY id;

CREATE OR REPLACE MACRO _store.articles_between(first_day, last_day) AS TABLE
SELECT article_id, coalesce(duplicate_of, article_id) AS report, outlet_id FROM _store.articles
WHERE make_timestamp(epoch_us(dated))::DATE BETWEEN first_day::DATE AND last_day::DATE;

CREATE OR REPLACE MACRO events_between(first_day, last_day) AS TABLE
WITH told AS (
    SELECT event_id AS id, article_id, report, outlet_id, bool_or(leads) AS leads, count(*) AS mentions
    FROM _store.mentions JOIN _store.articles_between(first_day, last_day) USING (article_id) GROUP BY ALL
)
SELECT e.* REPLACE (c.mentions AS mentions, c.articles AS articles, c.reports AS reports,
                    c.lead_articles AS lead_articles, c.sources AS sources),
       e.articles AS total_articles
FROM events e JOIN _store.counts_of('told') c ON c.id = e.event_id;

CREATE OR REPLACE MACRO stories_between(first_day, last_day) AS TABLE
WITH told AS (
    SELECT story_id AS id, article_id, report, outlet_id, true AS leads, 0 AS mentions
    FROM _store.story_members JOIN _store.articles_between(first_day, last_day) USING (article_id)
)
SELECT s.* REPLACE (c.articles AS articles, c.reports AS reports, c.sources AS sources), s.articles AS total_articles
FROM stories s JOIN _store.counts_of('told') c ON c.id = s.story_id;
