"""Merging stories and moving articles between them, by hand. Of two such decisions, the later holds."""

from typing import Any

import numpy as np

from indexer.corrections.records import refuse, remarks_of
from indexer.errors import UsageError
from indexer.stories.corrected import commonest
from indexer.workspace import Workspace
from storage.rows import existing_row
from storage.session import Ids, Session, Transaction
from storage.stories import mark_for_recluster, story_members
from storage.story_cards import existing_story
from storage.story_corrections import (
    add_story_correction,
    make_part_of_story,
    put_in_story,
    redirect_story,
    story_correction,
    story_corrections,
    with_their_reports,
)

MAX_MOVED = 1000


def merge_stories(workspace: Workspace, one: int, other: int, author: str | None, note: str | None) -> dict[str, Any]:
    """The larger story keeps its id."""
    remarks = remarks_of(author, note)
    with workspace.store.write() as transaction:
        story_ids = {existing_story(transaction, story_id)["story_id"] for story_id in (one, other)}
        if len(story_ids) == 1:
            raise UsageError(f"{one} and {other} are one story already")
        members = {story_id: _members(transaction, story_id) for story_id in story_ids}
        kept, gone = sorted(members, key=lambda story_id: (-len(members[story_id]), story_id))
        row = {"kind": "merge_stories", "story_id": kept, "other_story_id": gone, **remarks}
        correction_id = add_story_correction(transaction, row, {"moved": members[gone], "joined": members[kept]})
        _move(transaction, members[gone], kept)
        return existing_row(transaction, "correction", correction_id)


def move_articles(
    workspace: Workspace, article_ids: list[int], story_id: int | None, author: str | None, note: str | None
) -> dict[str, Any]:
    """To a new story if `story_id` is None. An article and its copies go together."""
    remarks = remarks_of(author, note)
    if not 0 < len(article_ids) <= MAX_MOVED:
        raise UsageError(f"name the articles to move: {MAX_MOVED:,} at most")
    with workspace.store.write() as transaction:
        homes = sorted({existing_row(transaction, "article", one)["story_id"] for one in set(article_ids)})
        if len(homes) > 1:
            raise UsageError(f"these articles are in different stories ({homes[0]} and {homes[1]}): move one at a time")
        moved = with_their_reports(transaction, article_ids)["article_id"].to_numpy()
        left = np.setdiff1d(_members(transaction, homes[0]), moved)
        if story_id is None and not len(left):
            raise UsageError(f"that is all of story {homes[0]}, which is a story of its own already")
        target = transaction.new_id("story") if story_id is None else existing_story(transaction, story_id)["story_id"]
        if target == homes[0]:
            raise UsageError(f"that is the story that holds {'it' if len(article_ids) == 1 else 'them'} already")
        row = {"kind": "move_articles", "story_id": target, "other_story_id": homes[0], **remarks}
        sides = {"moved": moved, "joined": np.setdiff1d(_members(transaction, target), moved), "left": left}
        correction_id = add_story_correction(transaction, row, sides)
        _move(transaction, moved, target)
        make_part_of_story(transaction, moved)
        return existing_row(transaction, "correction", correction_id)


def put_articles_back(transaction: Transaction, undone: dict[str, Any]) -> None:
    """To the story that holds most of those that they left, or else to a new one."""
    correction = story_correction(transaction, undone["correction_id"])
    if correction is None or not len(correction.moved):
        return
    building_on_it = {
        later.correction_id
        for later in story_corrections(transaction, correction.moved)
        if later.correction_id > correction.correction_id
        and (later.merges or np.isin(later.moved, correction.moved).any())
    }
    refuse(transaction, building_on_it)
    home = commonest(with_their_reports(transaction, correction.left)["story_id"].to_numpy())
    target = home or transaction.new_id("story")
    moved = with_their_reports(transaction, correction.moved)["article_id"].to_numpy()
    _move(transaction, moved, target)
    if not correction.merges:
        make_part_of_story(transaction, moved)
    if home is None:  # the id that the correction retired leads to its own articles again
        redirect_story(transaction, undone["other_story_id"], target)
    mark_for_recluster(transaction, np.append(moved, correction.joined))


def _members(session: Session, story_id: int) -> np.ndarray:
    return story_members(session, [story_id])["article_id"].to_numpy()


def _move(transaction: Transaction, article_ids: Ids, story_id: int) -> None:
    transaction.new_ids("correcting")  # tells a recluster under way that its plan for stories is out of date
    put_in_story(transaction, article_ids, story_id)
