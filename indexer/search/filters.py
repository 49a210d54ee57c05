"""What a search asks for, checked and parsed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self, TypedDict, Unpack

from indexer.errors import UsageError
from indexer.search.aliases import name_asked_for
from indexer.search.outlet_names import source_called
from indexer.search.syntax import parse_words
from indexer.search.time_limits import TimeLimit, checked_zone, time_or_age
from storage.criteria import Criteria
from storage.session import Session


class Filters(TypedDict, total=False):
    """The keywords that `Index.events` and `Index.stories` share."""

    since: TimeLimit | None
    until: TimeLimit | None
    timezone: str | None
    source: str | None
    lang: str | None
    participant: str | None
    place: str | None
    all_time: bool
    meaning: bool


@dataclass(slots=True, frozen=True)
class Search:
    words: str
    since: datetime | timedelta | None
    until: datetime | timedelta | None
    lang: str | None
    source: str | None = None
    participant: str | None = None
    place: str | None = None
    all_time: bool = False
    meaning: bool = False

    @classmethod
    def of(cls, words: str | None, **filters: Unpack[Filters]) -> Self:
        if unknown := filters.keys() - Filters.__optional_keys__:
            raise TypeError(f"there is no filter {min(unknown)!r}; there are {', '.join(Filters.__annotations__)}")
        given: dict[str, Any] = {**filters, "lang": checked_language(filters.get("lang"))}
        zone = checked_zone(given.pop("timezone", None))
        given["since"] = time_or_age(filters.get("since"), zone)
        given["until"] = time_or_age(filters.get("until"), zone, end_of_day=True)
        return cls((words or "").strip(), **given)

    @property
    def is_news(self) -> bool:
        """With nothing to look for, the answer is what is most covered."""
        return not (self.words or self.participant or self.place)

    @property
    def has_period(self) -> bool:
        return self.since is not None or self.until is not None

    @property
    def is_filtered(self) -> bool:
        return bool(not self.is_news or self.has_period or self.source or self.lang)


def checked_language(name: str | None) -> str | None:
    """The code under which articles in this language are stored."""
    if not name:
        return None
    from indexer.reading.languages import language_code

    if not (code := language_code(name)):
        raise UsageError(f"{name[:40]!r} is not a language: give a code such as en, or a name such as English")
    return code


def criteria_of(
    session: Session,
    words: str | None,
    participant: str | None,
    place: str | None,
    source: str | None,
    lang: str | None,
) -> Criteria:
    names = {
        role: name_asked_for(session, role, name)
        for role, name in (("participant", participant), ("place", place))
        if name
    }
    publisher = source_called(session, source) if source else None
    return Criteria(parse_words(words) if words else None, names, lang, publisher)
