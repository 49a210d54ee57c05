"""Which column holds which field of an article."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

# Names are compared in lower case, without spaces or punctuation. Earlier ones win.
_SUMMARIES = "description summary abstract snippet shortdescription excerpt teaser lead hlead samenvatting beschrijving"
_NAMES = {
    "title": """title headline headlines heading articletitle newstitle storytitle headlinetext headlinemain webtitle
        newsheadline articleheadline titel kop titre titulo""",
    "text": f"""text body maintext fulltext articletext articlebody bodytext storytext fullcontent articlecontent
        contenttext textcontent newstext plaintext content article tekst inhoud artikel bericht texte texto
        fieldsbodytext {_SUMMARIES}""",
    "id": "id externalid articleid storiesid docid documentid newsid uuid guid uri",
    "url": "url link articleurl weburl permalink canonicalurl articlelink storyurl href documentidentifier urls links",
    "source": """source sourcename sourcetitle medianame publication publisher outlet newspaper newssource sitename
        sourcedomain domain site bron krant medium""",
    "lang": "lang language languagecode langcode locale taal",
    "published": """published publishedat datepublished datetimepub publicationdate publishdate publisheddate pubdate
        datepublish publishedon publisheddatetime publishedtime publishtime publicationtime
        webpublicationdate firstpublished publicatiedatum gepubliceerd articledate newsdate postdate dateposted
        datetime date datum timestamp seendate createdat created time tijdstip""",
    "mentions": "mentions",
    "published_precision": "publishedprecision",
    "text_status": "textstatus",
}
FIELDS = tuple(_NAMES)
# Columns that only complete another: a clock time beside a date, or a date in three parts.
_COMPANIONS = {"clock": "time tijd tijdstip", "year": "year jaar", "month": "month maand", "day": "day dag"}
_RANKS = {field: {name: rank for rank, name in enumerate(names.split())} for field, names in _NAMES.items()}
# These go before the plain name: a time in UTC is surer than a local one, and an outlet's link than an aggregator's.
_QUALIFIED = {"published": re.compile(r"(.+)(?:utc|gmt|unix(?:time)?|epoch)"), "url": re.compile(r"orig(?:inal)?(.+)")}
# Services leave one of several such columns empty, so each record takes the first that is filled.
_FILLED_IN_TURN = ("title", "text", "source", "published")


@dataclass(frozen=True, slots=True)
class Layout:
    """How records with one set of keys are read."""

    # For each field, the keys to try in turn. A tuple is a path into nested objects.
    keys: dict[str, list[Any]]
    companions: dict[str, Any]
    summaries: frozenset[Any]

    @property
    def is_verbatim(self) -> bool:
        """The text is under its own name, so it is what the user means to store."""
        return all(plain_name(key) == "text" for key in self.keys.get("text", [])[:1])

    @property
    def has_words(self) -> bool:
        return "title" in self.keys or "text" in self.keys


@lru_cache(maxsize=4096)
def plain_name(key: Hashable) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", str(key)).lower())


def find_layout(keys: Iterable[Any], mapped: Mapping[str, str]) -> Layout:
    """Match keys to fields, by the user's `mapped` first and by their usual names otherwise."""
    keys = list(keys)
    found = {field: _mapped_keys(keys, column) for field, column in mapped.items()}
    free = [key for key in keys if not any(key in taken for taken in found.values())]
    for field in FIELDS:
        if field not in found:
            named = [key for key in free if _rank(key, field) is not None]
            named.sort(key=lambda key: (_rank(key, field), key != field))
            # Beside a field's own name, look-alike columns are just extra data.
            in_turn = field in _FILLED_IN_TURN and not any(plain_name(key) == field for key in named)
            # news-please is the exception: it leaves `text` null beside `maintext`.
            found[field] = named if in_turn else named[:1] + [key for key in named[1:] if key == "maintext"]
    summaries = frozenset(key for key in found["text"] if key in free and plain_name(key) in _SUMMARIES.split())
    if not (found["title"] or found["published"]):
        # Many files that are not news have a description.
        found["text"] = [key for key in found["text"] if key not in summaries]
    if "text" not in mapped and not found["text"] and "webTitle" in keys and "fields" in keys:
        found["text"] = [("fields", "bodyText")]
    companions = {part: key for part, names in _COMPANIONS.items() for key in free if plain_name(key) in names.split()}
    return Layout({field: chosen for field, chosen in found.items() if chosen}, companions, summaries)


def says_utc(key: Any) -> bool:
    return _QUALIFIED["published"].fullmatch(plain_name(key)) is not None


@lru_cache(maxsize=16_384)
def _rank(key: Hashable, field: str) -> float | None:
    name, ranks = plain_name(key), _RANKS[field]
    qualified = _QUALIFIED[field].fullmatch(name) if field in _QUALIFIED else None
    return abs(ranks[qualified[1]] - 0.5) if qualified and qualified[1] in ranks else ranks.get(name)


def _mapped_keys(keys: list[Any], column: str) -> list[Any]:
    if not column:
        return []
    if column in keys:
        return [column]
    alike = [key for key in keys if plain_name(key) == plain_name(column)]
    path = tuple(column.split("."))
    return alike[:1] or ([path] if len(path) > 1 and path[0] in keys else [])
