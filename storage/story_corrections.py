"""The log of people's decisions about stories."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from storage.session import Ids, Session, Transaction
from storage.stories import move_members


class StoryCorrection(NamedTuple):
    """Its articles by their side. A merge leaves none behind."""

    correction_id: int
    merges: bool
    moved: np.ndarray
    joined: np.ndarray
    left: np.ndarray


def add_story_correction(transaction: Transaction, row: dict[str, Any], sides: Mapping[str, Ids]) -> int:
    correction_id = transaction.new_id("correction")
    titles = {f"{side}title": _headline(transaction, row[f"{side}story_id"]) for side in ("", "other_")}
    transaction.insert("corrections", [row | titles | {"correction_id": correction_id, "made": transaction.now}])
    for side, article_ids in sides.items():
        transaction.execute(
            "INSERT INTO _store.correction_articles SELECT ?, id, ? FROM named",
            [correction_id, side],
            named=article_ids,
        )
    return correction_id


def story_corrections(session: Session, article_ids: Ids) -> list[StoryCorrection]:
    """Those in force that name any of these articles, oldest first."""
    return _corrections(
        session,
        "undone IS NULL AND correction_id IN"
        " (SELECT correction_id FROM _store.correction_articles WHERE article_id IN (FROM named))",
        named=article_ids,
    )


def story_correction(session: Session, correction_id: int) -> StoryCorrection | None:
    """None if all its articles are forgotten."""
    return next(iter(_corrections(session, f"correction_id = {correction_id}")), None)


def with_their_reports(session: Session, article_ids: Ids) -> pa.Table:
    """`article_id, story_id` of these articles, their originals and all the copies of those."""
    return session.table(
        """
        WITH reports AS (SELECT article_id, coalesce(duplicate_of, article_id) AS report FROM _store.articles)
        SELECT article_id, story_id FROM reports JOIN _store.story_members USING (article_id)
        WHERE report IN (SELECT report FROM reports WHERE article_id IN (FROM named)) ORDER BY 1
        """,
        named=article_ids,
    )


def put_in_story(transaction: Transaction, article_ids: Ids, story_id: int) -> None:
    """A story that this empties leads to the other from now on."""
    moves = transaction.table(
        """
        SELECT article_id, story_id AS old, if(article_id IN (FROM moved), $story, story_id) AS new, centrality
        FROM _store.story_members
        WHERE story_id IN (SELECT story_id FROM _store.story_members WHERE article_id IN (FROM moved))
        """,
        {"story": story_id},
        moved=article_ids,
    )
    move_members(transaction, moves)


def make_part_of_story(transaction: Transaction, article_ids: Ids) -> None:
    """As if they had arrived in it: they do not give it their title, nor draw their old story's news to it."""
    transaction.execute(
        "UPDATE _store.story_members SET first_story_id = story_id, centrality = 0 WHERE article_id IN (FROM moved)",
        moved=article_ids,
    )


def redirect_story(transaction: Transaction, alias_id: int, target_id: int) -> None:
    transaction.execute("UPDATE _store.story_aliases SET target_id = ? WHERE alias_id = ?", [target_id, alias_id])


def _corrections(session: Session, condition: str, **tables: Ids) -> list[StoryCorrection]:
    sides = ", ".join(f"list(article_id) FILTER (side = '{side}')" for side in ("moved", "joined", "left"))
    found = session.table(
        f"""
        SELECT correction_id, kind = 'merge_stories', {sides}
        FROM _store.corrections JOIN _store.correction_articles USING (correction_id)
        WHERE {condition} GROUP BY ALL ORDER BY correction_id
        """,
        None,
        **tables,
    )
    return [
        StoryCorrection(correction_id, merges, *(np.array(ids or [], np.int64) for ids in lists))
        for correction_id, merges, *lists in zip(*(column.to_pylist() for column in found.columns), strict=True)
    ]


def _headline(session: Session, story_id: int) -> str | None:
    """Never an event's title, which may quote an article that the correction does not name and `forget` would miss."""
    return session.value(
        "SELECT coalesce(a.headline, a.title) FROM _store.story_titles t"
        " JOIN _store.articles a ON a.article_id = title_article_id"
        f" WHERE story_id = {story_id}"
    )
