"""Looking outlets up by the words of their names."""

from typing import Any

from storage.criteria import Term
from storage.outlets import Source
from storage.session import Session


def aliases_holding(session: Session, words: Term | None) -> list[dict[str, Any]]:
    """`outlet_id, outlet, alias` for each alias that holds these words; without words, for every alias."""
    return session.rows(
        "SELECT outlet_id, name AS outlet, alias FROM _store.outlet_aliases JOIN _store.outlets USING (outlet_id)"
        f" WHERE {words.found_in('alias') if words else 'true'}"
    )


def outlet_sizes(session: Session) -> dict[int, int]:
    """The number of articles of each outlet that has any."""
    return session.mapping("SELECT outlet_id, count(*) FROM _store.articles GROUP BY ALL")


def has_articles(session: Session, source: Source) -> bool:
    return session.value(f"SELECT EXISTS (FROM _store.articles WHERE {source.sql()})")
