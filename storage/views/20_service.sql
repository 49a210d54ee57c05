-- A feed is quiet after five of its usual gaps without news: six hours at least, and a week if it has no habit yet.
CREATE OR REPLACE VIEW feeds AS
SELECT feed_id, _store.without_credentials(url) AS url, title, source,
       CASE WHEN last_polled IS NULL THEN 'new'
            WHEN failures > 0 THEN 'failing'
            WHEN epoch(last_polled - coalesce(last_article, added))
                 > greatest(5 * coalesce(usual_gap_seconds, 7 * 86400 / 5), 6 * 3600) THEN 'quiet'
            ELSE 'ok' END AS health,
       articles, last_article, last_polled, last_success, next_poll, failures,
       _store.without_credentials(error) AS error, _store.without_credentials(page_error) AS page_error,
       _store.without_credentials(moved_to) AS moved_to, every_seconds, fetch_pages, added
FROM _store.feeds;
