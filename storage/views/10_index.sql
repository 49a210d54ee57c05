CREATE OR REPLACE VIEW articles AS
SELECT a.article_id, a.external_id, a.url, a.source, o.name AS outlet, a.lang, a.title, a.text, a.text_status,
       a.published, a.published_precision, a.ingested, a.updated, a.revision, a.duplicate_of, a.main_event_id,
       s.story_id, a.extra::JSON AS extra, coalesce(a.headline, a.title) AS headline
FROM _store.articles a LEFT JOIN _store.outlets o USING (outlet_id) LEFT JOIN _store.story_members s USING (article_id);

CREATE OR REPLACE VIEW mentions AS
SELECT m.mention_id, m.article_id, m.event_id, CASE WHEN m.in_title THEN 'title' ELSE 'text' END AS field,
       m.start_char, m.end_char, m.phrase,
       substring(CASE WHEN m.in_title THEN a.title ELSE a.text END, m.sentence_start + 1,
                 m.sentence_end - m.sentence_start) AS sentence,
       m.sentence_start, m.leads, m.salience, m.prominence, m.realis, m.sentiment, m.happened
FROM _store.mentions m JOIN _store.articles a USING (article_id);

CREATE OR REPLACE VIEW events AS
SELECT event_id, title, first_seen, last_seen, mentions, articles, reports, lead_articles, sources, story_id,
       coalesce(participants, []) AS participants, coalesce(places, []) AS places, happened,
       o.name AS first_outlet, first_article_id, location.region, location.country, location.latitude, location.longitude
FROM _store.events
LEFT JOIN _store.story_members ON article_id = title_article_id
LEFT JOIN _store.outlets o ON o.outlet_id = first_outlet_id;

CREATE OR REPLACE VIEW top_events AS
SELECT * FROM events WHERE reports >= 2 AND lead_articles >= 1;

CREATE OR REPLACE VIEW links AS
SELECT mention_a, mention_b, score, 'pair' AS origin FROM _store.pairs WHERE linked
UNION ALL
SELECT mention_a, mention_b, score, 'graph' FROM _store.graph_links
UNION ALL
SELECT DISTINCT mention_a, mention_b, 1::FLOAT, 'user' FROM _store.constraints
WHERE must_link
  AND mention_a IN (SELECT mention_id FROM _store.mentions) AND mention_b IN (SELECT mention_id FROM _store.mentions);

CREATE OR REPLACE VIEW rejects AS
SELECT _store.without_credentials(origin) AS origin, position, reason, raw, rejected FROM _store.rejects;

CREATE OR REPLACE VIEW changes AS SELECT seq, changed, kind, event_id, other_event_id, cause FROM _store.changes;

CREATE OR REPLACE VIEW outlets AS
SELECT o.name AS outlet, names.aliases, counts.articles, counts.first_seen, counts.last_seen
FROM _store.outlets o
JOIN (SELECT outlet_id, list(alias ORDER BY alias) AS aliases FROM _store.outlet_aliases GROUP BY ALL) names
    USING (outlet_id)
LEFT JOIN (
    SELECT outlet_id, count(article_id) AS articles, min(dated) AS first_seen, max(dated) AS last_seen
    FROM _store.outlets LEFT JOIN _store.articles USING (outlet_id) GROUP BY ALL
) counts USING (outlet_id);

CREATE OR REPLACE VIEW runs AS
SELECT run_id, job, started, ended, outcome, counts::JSON AS counts, error FROM _store.runs;

-- The columns inside these macros have names that a caller's argument will not have, or they would capture it.
-- A window keeps no row for an old id that leads nowhere.
CREATE OR REPLACE MACRO _store.trimmed_event() AS
(SELECT coalesce(max(_last), 0) FROM _store.counters _counters(_kind, _last) WHERE _kind = 'trimmed_event');

CREATE OR REPLACE MACRO current_event(id) AS
nullif(coalesce(
    (SELECT coalesce(_to, 0) FROM _store.event_aliases _aliases(_from, _to) WHERE _from = id),
    if(id > _store.trimmed_event()
       OR id IN (SELECT _event FROM _store.events _events(_event) WHERE _event <= _store.trimmed_event()), id, NULL)
), 0);

CREATE OR REPLACE MACRO events_as_of(moment) AS TABLE
SELECT _mention AS mention_id, arg_max_null(_event, _changed) AS event_id
FROM _store.memberships _log(_mention, _event, _changed)
WHERE _changed <= moment::TIMESTAMPTZ
GROUP BY _mention HAVING arg_max_null(_event, _changed) IS NOT NULL;
