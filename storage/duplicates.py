"""Events that may be the same happening as another."""

import pyarrow as pa

from storage.session import Session

_MOST_OF_EACH_KIND = 200
_LIKELY_SAME_STORY = 0.5


def possible_duplicates(session: Session, event_id: int) -> pa.Table:
    """`event_id, pair_score, same_wording` of those with a scored pair, the same title, or its wording nearby.

    Nearby is in its stories, or in articles that probably belong there: an event in pieces can divide its story too.
    Those that a correction keeps apart from it are left out.
    """
    return session.table(
        f"""
        WITH own AS (SELECT mention_id, article_id, lower(phrase) AS wording FROM _store.mentions
                     WHERE event_id = {event_id}),
        scored AS NOT MATERIALIZED (
            SELECT mention_a, mention_b, score, false AS parted FROM _store.pairs
            UNION ALL SELECT mention_a, mention_b, 0, true FROM _store.constraints WHERE NOT must_link),
        paired AS (
            SELECT event_id, max(score) AS score, bool_or(parted) AS parted FROM (
                SELECT mention_b AS mention_id, score, parted FROM scored
                WHERE mention_a IN (SELECT mention_id FROM own)
                UNION ALL SELECT mention_a, score, parted FROM scored WHERE mention_b IN (SELECT mention_id FROM own)
            ) JOIN _store.mentions USING (mention_id) GROUP BY event_id),
        close AS NOT MATERIALIZED (
            SELECT article_a, article_b FROM _store.neighbours WHERE story_chance > {_LIKELY_SAME_STORY}),
        nearby AS (
            SELECT article_id FROM _store.story_members WHERE story_id IN (
                SELECT story_id FROM _store.story_members WHERE article_id IN (SELECT article_id FROM own))
            UNION ALL SELECT article_a FROM close WHERE article_b IN (SELECT article_id FROM own)
            UNION ALL SELECT article_b FROM close WHERE article_a IN (SELECT article_id FROM own)),
        worded AS (
            SELECT event_id FROM _store.mentions
            WHERE article_id IN (FROM nearby) AND lower(phrase) = (SELECT mode(wording) FROM own)
            GROUP BY event_id ORDER BY count(*) DESC, event_id LIMIT {_MOST_OF_EACH_KIND}),
        titled AS (
            SELECT event_id FROM _store.events
            WHERE title = (SELECT title FROM _store.events WHERE event_id = {event_id})
            ORDER BY reports DESC, event_id LIMIT {_MOST_OF_EACH_KIND}),
        closest AS (SELECT event_id FROM paired ORDER BY score DESC, event_id LIMIT {_MOST_OF_EACH_KIND})
        SELECT event_id, coalesce(score, 0) AS pair_score, event_id IN (FROM worded) AS same_wording
        FROM (FROM closest UNION FROM worded UNION FROM titled) LEFT JOIN paired USING (event_id)
        WHERE event_id != {event_id} AND parted IS NOT true
        """
    )
