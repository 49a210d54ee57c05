"""The noun phrase by which a sentence refers to an event: "the death of George Floyd", "Trump's Tulsa rally"."""

import re

from indexer.search.names import CALENDAR, without_offices

_REACH, _LONGEST = 70, 80


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_ARTICLE = _any_of("[Tt]he [Aa]n? [Dd]e [Hh]et [Ee]en")
_PREPOSITION = _any_of("of in at over on against for with between near van op bij tegen")
_FUNCTION_WORD = _any_of(
    "the an? and or but of in on at to for from with by as that which who whose when while after before during since"
    " over against between near into about amid is are was were be been has have had will would could can may not"
    " his her their its this these those also then than says? said last next"
    " de het een en van op bij tegen met voor na door die dat werd zijn heeft"
)
_PROPER = (
    rf"(?!{CALENDAR}|May\b|{_ARTICLE} )(?:(?:[A-Z]|St|Mt|Ft|Mr|Ms|Dr|Gov|Sen|Rep)\.)*(?:[A-ZÀ-Þ][\w-]*|(?<=\.))(?<![ ])"
)
_NAME = rf"{_PROPER}(?: {_PROPER}){{0,4}}"
_COMMON = rf"(?!{_FUNCTION_WORD}\b)[a-zß-ÿ][\w-]*"
_MODIFIER = rf"(?:{_PROPER}|{_COMMON}|\d{{4}})"
_DESCRIBED = "police|officer|man|woman|city|government|administration|campaign|right|worker|people|official|leader"
_BEFORE = re.compile(
    rf"(?<![\w.'’-])(?:(?P<owner>{_NAME}['’]s?) |(?P<article>{_ARTICLE}) )(?P<modifiers>(?:{_MODIFIER} ){{0,3}})$"
)
_AFTER = re.compile(
    rf" (?:{_PREPOSITION} (?:{_ARTICLE} )?(?:{_COMMON} (?:of|van) )?|to (?:the )?){_NAME}(?<!\b[SMF]t)"
    # The name must end the phrase, and not describe a noun that follows.
    rf"(?![\w'’-]| [A-Z]| (?:{_DESCRIBED})s?\b)"
    rf"| {_PREPOSITION} (?:{_COMMON} )?(?!(?:more|nearly|almost|several|example)\b){_COMMON}"
    rf"(?=[.;:]| {_FUNCTION_WORD}\b)(?! of\b)"
)
# Without a tagger, a word after a name or an adjective is taken for a noun only if it looks like one.
_NOUN = re.compile(
    r".*(?:[st]ions?|ments?|[ae]nces?|ures?|demic|sis)|"
    + _any_of(
        "death rally protests? riots? attacks? crash fire blast outbreak ruling order speech address interview trial"
        " funeral hearing shooting killing bombing murder war strike earthquake quake storm hurricane floods? summit"
        " firing slaying meeting sinking kidnapping stabbing"
        " race campaign report recession scandal inquiry deaths"
        " visit debate primary vote deal merger takeover ban march op lockdown shutdown unrest raid arrest probe"
    ).strip()
)
_PASSING = re.compile(rf"\b(?:recent|latest|ongoing|upcoming|planned|current|new|first|own|tragic|brutal|{CALENDAR}) ")


def naming_of(text: str, sentence_start: int, sentence_end: int, start: int, end: int) -> str | None:
    """None for a verb, and for a noun that says nothing of which event is meant."""
    phrase = text[start:end]
    if phrase.endswith("ed"):
        return None
    is_noun = _NOUN.fullmatch(phrase.rpartition(" ")[2].lower()) or text.startswith((" of ", " van "), end)
    after = _AFTER.match(text, end, min(sentence_end, end + _REACH))
    before = _BEFORE.search(text, max(sentence_start, start - _REACH), start) if is_noun or after else None
    if not before or (before["modifiers"] and not is_noun):
        return None
    first = before.start("owner" if before["owner"] else "modifiers")
    if before["owner"] and not text[sentence_start:first].strip("\"'“‘ "):  # any word has a capital there
        first += before["owner"].rfind(" ") + 1
    opening = _PASSING.sub("", text[first:start])
    if not (opening or after or " " in phrase):
        return None
    naming = without_offices(" ".join(f"{opening}{phrase}{after[0] if after else ''}".replace("’", "'").split()))
    return naming if len(naming) <= _LONGEST else None
