"""A few plain stories, worded alike enough that any usable model links them and not so alike that they are copies."""

from unittest.mock import patch

import numpy as np

from storage.events import Moves, move_mentions
from storage.mentions import members_of
from tests.rows import marked, value

_CORES = {
    "quake": "A strong earthquake [struck] the port of Valdora on Monday"
    " and damaged the old lighthouse, mayor Inés Carrow said.",
    "strike": "Tram drivers in Kestrelby [walked out] on Monday in a dispute"
    " over pensions, union leader Tom Aldous said.",
    "bank": "Marlow Savings Bank [dismissed] its chief executive Priya Nandakumar"
    " on Monday over falsified mortgage accounts.",
}
_TAILS = [
    " A fuller account is expected once the officials concerned have had time to speak to one another.",
    " Further details were promised for later in the afternoon, and no timetable has been given so far.",
    " Our correspondent describes a tense but orderly mood among those who gathered to hear the news.",
    " This article will be updated as more becomes known; readers can send their photographs to the newsroom.",
    " Nobody else was available for comment when approached by telephone, email and at their offices.",
    " It is the first such case in living memory, according to historians at the regional archive.",
]


def report(story, number, *, day=2, **fields):
    """Report `number` of a story, by an outlet of its own. Its one mention is the story's main event."""
    defaults = {"id": f"{story}{number}", "source": f"Outlet {'ABCDEF'[number]}", "lang": "en"}
    defaults["published"] = f"2026-03-{day:02}T{8 + number:02}:00Z"
    return marked(_CORES[story] + _TAILS[number], **defaults | fields)


def reports(story, count, **fields):
    return [report(story, number, **fields) for number in range(count)]


def set_apart(index, articles):
    """Add articles whose search of the past finds nothing, so that they make pieces of their own."""
    with index.local() as workspace:
        past = workspace.engine().events._memory._index
    with patch.object(past, "nearest", lambda *_, **__: (np.zeros(0, np.int64),) * 3):
        index.add(articles)


def join_unasked(index, event_id, into):
    """As a model might have done by mistake."""
    with index.local() as workspace, workspace.store.write() as transaction:
        ids, old = members_of(transaction, [event_id])
        move_mentions(transaction, Moves(ids, old, np.full_like(old, into)), "reindex")


def story_of(index, name):
    return value(index, "SELECT story_id FROM articles WHERE external_id = ?", name)


def event_of(index, name):
    return value(index, "SELECT main_event_id FROM articles WHERE external_id = ?", name)


def mention_of(index, name):
    return value(
        index, "SELECT min(mention_id) FROM mentions JOIN articles USING (article_id) WHERE external_id = ?", name
    )
