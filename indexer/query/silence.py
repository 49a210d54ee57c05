"""Which outlets did not report an event. Linking misses mentions, so any sign of coverage clears an outlet."""

from functools import cache
from typing import Any

from indexer.search.names import surname_of
from indexer.search.outlet_names import publisher_of
from indexer.search.syntax import MAX_CHARACTERS, term_of
from storage.coverage import active_outlets, covering_outlets, split_at_event, usual_phrases
from storage.criteria import Words
from storage.matching import articles_with
from storage.rows import existing_row
from storage.session import Session
from storage.tokenizer import search_terms

MAX_SILENT = 200
_PHRASES = 5
# A name that was in this many articles before the event is in the news anyway, and proves nothing by itself.
_EVERYDAY_ARTICLES = 10


def silent_outlets(session: Session, event_id: int) -> list[dict[str, Any]]:
    """Those that published as it broke, yet are in none of its stories and do not name its participants."""
    covering = set(map(publisher_of, covering_outlets(session, event_id, _naming_articles(session, event_id))))
    return [row for row in active_outlets(session, event_id) if publisher_of(row["outlet"]) not in covering][
        :MAX_SILENT
    ]


def _naming_articles(session: Session, event_id: int) -> list[int]:
    """Those since the event that name someone in it; with an everyday name, also in its usual words."""
    event = existing_row(session, "event", event_id)
    people = [surname_of(name) or name for name in event["participants"] if not name.islower()]
    worded = cache(lambda: _holding_any(session, usual_phrases(session, event_id, _PHRASES)))
    naming: list[int] = []
    for name in people:
        before, since = split_at_event(session, event_id, list(_holding_any(session, [name])))
        naming += since if len(before) < _EVERYDAY_ARTICLES else worded().intersection(since)
    return naming


def _holding_any(session: Session, texts: list[str]) -> set[int]:
    terms = [term_of(text[:MAX_CHARACTERS], exact=False) for text in texts if search_terms(text[:MAX_CHARACTERS])]
    logic = " OR ".join(f"{{{number}}}" for number in range(len(terms))) or "false"
    return set(articles_with(session, Words(terms, logic))["article_id"].to_pylist())
