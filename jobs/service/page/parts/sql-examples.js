// Each must work on any index, so none names an outlet, a language or a date.

export const EXAMPLES = [
  {
    title: "The most covered events",
    query: `SELECT event_id, title, sources, articles, first_seen
FROM top_events
ORDER BY sources DESC, articles DESC
LIMIT 20`,
  },
  {
    title: "Who is first most often?",
    query: `SELECT outlet, count(*) AS times_first
FROM top_events JOIN coverage USING (event_id, first_article_id)
WHERE sources > 1
GROUP BY outlet ORDER BY times_first DESC`,
  },
  {
    title: "Which stories is the largest outlet not in?",
    query: `WITH chosen AS (SELECT outlet FROM outlets ORDER BY articles DESC LIMIT 1)
SELECT chosen.outlet AS missing, story_id, title, sources
FROM stories, chosen
WHERE story_id NOT IN (SELECT story_id FROM articles WHERE outlet = chosen.outlet)
ORDER BY sources DESC
LIMIT 20`,
  },
  {
    title: "Events in more than one language",
    query: `SELECT event_id, e.title, list(DISTINCT lang ORDER BY lang) AS languages
FROM top_events e JOIN mentions USING (event_id) JOIN articles USING (article_id)
GROUP BY ALL HAVING count(DISTINCT lang) > 1
ORDER BY count(*) DESC
LIMIT 20`,
  },
  {
    title: "The longest-running stories",
    query: `SELECT story_id, title, articles, events, first_seen, last_seen
FROM stories
ORDER BY last_seen - first_seen DESC NULLS LAST
LIMIT 20`,
  },
  {
    title: "Articles that were copied",
    query: `SELECT original.article_id, original.title, original.outlet, list(copy.outlet) AS copied_by
FROM articles copy JOIN articles original ON copy.duplicate_of = original.article_id
GROUP BY ALL
ORDER BY count(*) DESC
LIMIT 20`,
  },
  {
    title: "Links by who made them",
    query: `SELECT origin, count(*) AS links, round(avg(score), 2) AS mean_score
FROM links
GROUP BY origin ORDER BY links DESC`,
  },
  {
    title: "Articles by day and language",
    query: `SELECT published::DATE AS day, lang, count(*) AS articles
FROM articles
GROUP BY ALL ORDER BY day DESC, lang
LIMIT 60`,
  },
];
