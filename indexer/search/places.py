"""Which place on the map an article means by a name, and where the article is set."""

import re
from functools import cached_property

from indexer.search.gazetteer import Place, places_called
from indexer.search.names import CALENDAR, whole_words

_READ_CHARACTERS, _OPENING_CHARACTERS = 4000, 1200
_CITY, _KNOWN_TOWN = 100_000, 40_000
# With no word on its region or country, a place must have this share of its namesakes' inhabitants.
_DOMINANT = 0.75
# A small town elsewhere shares its name with streets and neighbourhoods that the gazetteer lacks.
_DUTCH_SPEAKING = ("The Netherlands", "Belgium")
# By their short forms in the press and in the post.
_STATES = {
    short: state.split(" ", 1)[1]
    for state in (  # noqa: SIM905
        "Ala/AL Alabama, AK Alaska, Ariz/AZ Arizona, Ark/AR Arkansas, Calif/CA California, Colo/CO Colorado,"
        " Conn/CT Connecticut, Del/DE Delaware, D.C/DC District of Columbia, Fla/FL Florida, Ga/GA Georgia, HI Hawaii,"
        " ID Idaho, Ill/IL Illinois, Ind/IN Indiana, IA Iowa, Kan/KS Kansas, Ky/KY Kentucky, La/LA Louisiana, ME Maine,"
        " Md/MD Maryland, Mass/MA Massachusetts, Mich/MI Michigan, Minn/MN Minnesota, Miss/MS Mississippi,"
        " Mo/MO Missouri, Mont/MT Montana, Neb/NE Nebraska, Nev/NV Nevada, N.H/NH New Hampshire, N.J/NJ New Jersey,"
        " N.M/NM New Mexico, N.Y/NY New York, N.C/NC North Carolina, N.D/ND North Dakota, OH Ohio, Okla/OK Oklahoma,"
        " Ore/OR Oregon, Pa/PA Pennsylvania, R.I/RI Rhode Island, S.C/SC South Carolina, S.D/SD South Dakota,"
        " Tenn/TN Tennessee, TX Texas, UT Utah, Vt/VT Vermont, Va/VA Virginia, Wash/WA Washington,"
        " W.Va/WV West Virginia, Wis/WI Wisconsin, Wyo/WY Wyoming"
    ).split(", ")
    for short in state.split(" ")[0].split("/")
}
_SHORT_STATE = re.compile(rf", ({'|'.join(map(re.escape, _STATES))})(?:\.|(?<=[A-Z]{{2}})\b)")
_WORD = r"(?:(?:St|ST|Ft|FT|Mt|MT)\.|[A-ZÀ-Þ][^\W\d_]+)"
_NAME = rf"{_WORD}(?:[ -]{_WORD}){{0,2}}"
_DATELINE = re.compile(rf"^\W*({_NAME})(?:, [A-Z][\w. ]{{1,20}}?)?,? ?(?:\([^)\n]{{2,30}}\)|[—–]|--|- )", re.MULTILINE)
_SETTING = re.compile(
    rf"\b(?:in|near|outside|(?<!Chamber )(?<!Department )(?<!Secretary )of|te|bij|(?P<actor>[Aa]n?)) "
    r"(?:(?:north|south)?(?:east|west)?(?:ern)? |downtown )?"
    rf"(?P<name>{_NAME})(?(actor)(?= [a-z]))|\b(?P<force>{_NAME}) (?:[Pp]olice|Fire|man|woman|teen|boy|girl)\b"
)
_NO_TOWN = re.compile(
    rf"{CALENDAR}|May|Police|Metro|University|Federal|Republic|Union|Center|Justice|Man|God|Liberty|Industry"
)
_QUARTER = re.compile(r"(?i:(?:north|south|east|west)(?:east|west)?(?:ern)?|downtown|central) ")
_AUTHORITY = re.compile(r" (?:Police|Metro|Department|Fire|City|Mayor|County)\b.*")
_NEXT_NAME = re.compile(rf"(?!{_AUTHORITY.pattern}) [A-Z][a-z]")
_FORENAME = re.compile(r"(?<=[a-z,.] )(?!(?:The|And|But|For|When|After|From) )[A-Z][a-z]{2,}\.? $")


class Surroundings:
    """One article, as evidence on which of several namesakes it means."""

    def __init__(self, title: str, text: str) -> None:
        self._text, self._read = text[:_READ_CHARACTERS], f"{title}\n{text[:_READ_CHARACTERS]}"
        self._located: dict[str, Place | None] = {}

    def locate(self, name: str) -> Place | None:
        """None if the gazetteer lacks it, or nothing tells its namesakes apart."""
        if name not in self._located:
            self._located[name] = self._choose(
                places_called(name if name == "LA" else _STATES.get(name.rstrip("."), name))
            )
        return self._located[name]

    def setting(self) -> str | None:
        """The town that its opening names. A dateline without a state comes last: it may be the newsroom's."""
        opening = self._read[:_OPENING_CHARACTERS]
        names = [found["name"] or found["force"] for found in _SETTING.finditer(opening)]
        if dateline := _DATELINE.search(opening):
            names.insert(0 if "," in dateline[0] else len(names), dateline[1].title())
        for name in names:
            for form in (name, _AUTHORITY.sub("", name), _QUARTER.sub("", name)):
                place = self.locate(form) or next(iter(places_called(form, foreign=False)), None)
                if place and not name.endswith("County") and not _NO_TOWN.fullmatch(form):
                    if place.town and not self._is_surname(form):
                        return form
                    break
        return None

    def is_only_a_place(self, name: str) -> bool:
        """Whether a name that seems to take part is a city or a region. A country may act, as its government."""
        if name in _STATES and not name.isupper():
            return f", {name}." in self._read
        place = places_called(name, foreign=False) and self.locate(name)
        if not place or place.name == place.country or place.population < _CITY:
            return False
        return not self._is_surname(name) and not self.is_forename(name)

    def is_country(self, name: str) -> bool:
        place = self.locate(name)
        return place is not None and place.name == place.country

    def is_forename(self, name: str) -> bool:
        """Whether the text has it only before another name, and never after "in"."""
        text = self._text
        uses = [
            bool(_NEXT_NAME.match(text, end)) and not text.endswith("in ", 0, start)
            for start, end in whole_words(text, name)
        ]
        return " " not in name and bool(uses) and all(uses) and name.upper() not in text

    def _is_surname(self, name: str) -> bool:
        read = self._read
        forenames = (
            _FORENAME.search(read, max(start - 20, 0), start)
            for start, end in whole_words(read, name)
            if not _NEXT_NAME.match(read, end)
        )
        return " " not in name and any(found and not _QUARTER.match(found[0]) for found in forenames)

    @cached_property
    def _short_states(self) -> set[str]:
        return {_STATES[short] for short in _SHORT_STATE.findall(self._read)}

    def _choose(self, namesakes: tuple[Place, ...]) -> Place | None:
        if not namesakes:
            return None
        for fits in (self._names_region, self._names_country):
            if named := list(filter(fits, namesakes)):
                return _dominant(named, 0) or (named[0] if fits == self._names_region else None)
        return _dominant(list(namesakes), 0 if namesakes[0].country in _DUTCH_SPEAKING else _KNOWN_TOWN)

    def _names_region(self, place: Place) -> bool:
        if not place.town or not place.region or place.region in place.town:
            return False
        # "Ohio" in passing does not make "Paris" the village there: a small namesake needs the region beside it.
        if place.population * 50 < places_called(place.town)[0].population:
            return f"{place.town}, {place.region}" in self._read or place.region in self._short_states
        return place.region in self._short_states or place.region in self._read

    def _names_country(self, place: Place) -> bool:
        is_rival = place.population * 10 > places_called(place.name)[0].population
        return is_rival and place.name != place.country and place.country in self._read


def _dominant(namesakes: list[Place], least: int) -> Place | None:
    """A city and the region of its name count as one place, which is the city: "New York", "Utrecht"."""
    if capital := next((place for place in namesakes if place.region == "District of Columbia"), None):
        return capital  # not the state of Washington
    if not (best := namesakes[0]).town:
        within = (place for place in namesakes if place.town and best.name in (place.region, place.country))
        city = next(within, None)
        return city if city and best.region and 5 * city.population > best.population else best
    return best if best.population >= max(least, _DOMINANT * sum(place.population for place in namesakes)) else None
