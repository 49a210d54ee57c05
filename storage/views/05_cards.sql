-- What events' cards, `entities` and `coverage` share.

CREATE OR REPLACE MACRO _store.unless_pronoun(words) AS
CASE WHEN length(words) > 1 AND words NOT IN ('it', 'It', 'us', 'who') AND NOT list_contains([
    'he', 'she', 'they', 'we', 'you', 'him', 'her', 'them', 'his', 'its', 'their', 'our', 'my', 'me', 'your', 'himself',
    'herself', 'themselves', 'that', 'which', 'there', 'here', 'hij', 'zij', 'ze', 'wij', 'ik', 'je', 'hem', 'haar',
    'hun', 'hen', 'zijn', 'die', 'dat', 'er', 'daar', 'hier'
], lower(words)) THEN words END;

CREATE OR REPLACE MACRO _store.bare_name(words) AS
regexp_replace(regexp_replace(words, '\s+', ' ', 'g'),
               '^((in|at|on|near|bij|op|te) )?((the|an?|The|An?|de|het|een|Het|Een) )?|[''’]s$', '', 'g');

-- `mention_rows` names a table of mentions. Pronouns go after the grouping, where far fewer names are left to test.
CREATE OR REPLACE MACRO _store.entities_of(mention_rows) AS TABLE
SELECT event_id, role, _store.unless_pronoun(max(bare)) AS name,
       count(DISTINCT article_id)::INT AS articles, count(*)::INT AS mentions
FROM (SELECT event_id, role, article_id, _store.bare_name(name) AS bare
      FROM _store.arguments JOIN query_table(mention_rows) USING (mention_id))
GROUP BY event_id, role, lower(bare) HAVING _store.unless_pronoun(max(bare)) IS NOT NULL;

CREATE OR REPLACE VIEW entities AS FROM _store.entities_of('_store.mentions');

-- Orders reports. One with a day and no hour counts as the end of that day: it cannot be shown to have come first.
CREATE OR REPLACE MACRO _store.report_time(moment, exactness) AS
coalesce(epoch_us(moment) + coalesce(exactness IN ('day', 'month', 'year'), false)::BIGINT * 86399999999, 1::BIGINT << 62);

CREATE OR REPLACE VIEW _store.report_order AS
SELECT article_id, outlet_id, dated, duplicate_of,
       _store.report_time(dated, published_precision)::HUGEINT * (1::BIGINT << 40) + article_id AS turn
FROM _store.articles;
