"""The words by which a sentence names an event.

That is a noun phrase ("death of George Floyd", "Trump's Tulsa rally"), or a short English clause, which ends in a full
stop ("Trump commuted the sentence of Roger Stone.").
"""

import re

from indexer.search.gazetteer import places_called
from indexer.search.names import CALENDAR, is_title_case, without_offices

_REACH, _LONGEST = 70, 85


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_ARTICLE = _any_of("[Tt]he [Aa]n? [Dd]e [Hh]et [Ee]en")
_PREPOSITION = _any_of("of in at over on about against for with between near van op bij tegen")
_FUNCTION_WORD = _any_of(
    "the an? and or but of in on at to for from with by as that which who whose when while after before during since"
    " over against between near into about amid is are was were be been has have had will would could can may not"
    " his her their its this these those also then than says? said last next"
    " de het een en van op bij tegen met voor na door die dat werd zijn heeft hun haar om te"
)
_PROPER = (
    rf"(?!{CALENDAR}|May\b|(?=[A-Z][a-z ])(?i:{_FUNCTION_WORD}) )"
    r"(?:(?:[A-Z]|St|Mt|Ft|Mr|Ms|Dr|Gov|Sen|Rep)\.)*(?:[A-ZÀ-Þ][\w-]*|(?<=\.))(?<![ ])"
)
_NAME = rf"{_PROPER}(?: {_PROPER}){{0,4}}"
_COMMON = rf"(?!{_FUNCTION_WORD}\b)[a-zß-ÿ][\w-]*"
_MODIFIER = rf"(?:{_PROPER}|{_COMMON}|\d{{4}})"
_DESCRIBED = "police|officer|man|woman|city|government|administration|campaign|right|worker|people|official|leader"
_BEFORE = re.compile(
    rf"(?<![\w.'’-])(?:(?P<owner>{_NAME}['’]s?) |(?P<article>{_ARTICLE}) |(?:{_PREPOSITION}|during|after|since) )"
    rf"(?P<modifiers>(?:{_MODIFIER} ){{0,3}})$"
)
# A mention may be only the first part of "op-ed" or "War II".
_REST_OF_WORD = re.compile(r"(?:-\w+)*(?: I{1,3}\b(?![&'’]))?")
_DUTCH_ARTICLE, _DUTCH_TOWN = re.compile(r"(?:[Dd]e|[Hh]et|[Ee]en) "), re.compile(r" in (\w+)(?= )")
_DUTCH_ADJECTIVES = re.compile(rf"{_DUTCH_ARTICLE.pattern}(?:\w+(?:se|sche|ale|ige|ijke) )*")
_AFTER = re.compile(
    rf" (?:{_PREPOSITION} (?:{_ARTICLE} )?(?:{_COMMON} (?:of|van) )?|to (?:the )?){_NAME}(?<!\b[SMF]t)(?<!\b[A-Z])"
    # The name must end the phrase, and not describe a noun that follows.
    rf"(?![\w'’&-]| [A-Z]| (?:of|for|voor) [A-Z]| (?:{_DESCRIBED})s?\b)"
    rf"| (?:van de|van het|{_PREPOSITION}) (?:{_COMMON} )?(?!(?:more|nearly|almost|several|example)\b){_COMMON}"
    rf"(?=[.;:]| {_FUNCTION_WORD}\b)(?! of\b)"
)
# Without a tagger, a word after a name or an adjective is taken for a noun only if it looks like one.
_NOUN = re.compile(
    r".*(?:[st]ions?|ments?|[ae]nces?|ures?|demic|sis)|"
    + _any_of(
        "death rally protest riot attack crash fire blast outbreak ruling order speech address interview trial"
        " funeral hearing shooting killing bombing murder war strike earthquake quake storm hurricane flood summit"
        " firing slaying meeting sinking kidnapping stabbing"
        " race campaign report recession scandal inquiry"
        " visit debate primary vote deal merger takeover ban march op-ed lockdown shutdown unrest raid arrest probe"
        " tweet essay column bid massacre surge spike threat encounter assault crackdown recovery victory defeat"
    )
    + "s?"
)
# "Hinted at the death of Carrow" does not say that she died.
_ONLY_SPOKEN_OF = re.compile(
    r"(?i:threaten|\bwish|hint(?:ed|s|ing)?\b|call(?:s|ed|ing)? for|hoax|rumou?r|\bfake|dreig|\bwens|oproep|gerucht)"
    r"\w*(?: \w+){0,2} $"
)
_PASSING = re.compile(rf"\b(?:recent|latest|ongoing|upcoming|planned|current|new|first|own|tragic|brutal|{CALENDAR}) ")

_IRREGULAR_PAST = _any_of(
    "knelt shot struck hit beat won lost sank fell broke threw took gave made left quit led met held kept put set cut"
    " sent spoke told wrote began bought sold paid fled withdrew overthrew upheld shut burnt rose spread caught found"
)
_PAST = re.compile(rf"(?:[a-z]{{2,}}ed|{_IRREGULAR_PAST})\b")
_DAY = (
    rf"(?:(?:on|in|last|late|early) )*"
    rf"(?:{CALENDAR}\.?(?: \d+\b)?|May \d+|(?:earlier )?(?:this|last) (?:week|month|year))"
    r"(?: (?:night|morning|afternoon|evening))?"
)
_TURN = _any_of("after when that as while because and but since until before where which who said says")
_SUBJECT = re.compile(
    rf"(?:^|(?<=[,;:—] )|\b{_TURN} )(?P<subject>(?:{_ARTICLE} )?{_MODIFIER}(?: {_MODIFIER}){{0,6}})"
    rf"(?:, [^,]{{2,60}},)?(?: on {CALENDAR})? (?P<helpers>(?:(?:was|were|has|have|had|been) )*)(?:also |\w+ly )?$"
)
_NO_SUBJECT = re.compile(
    r"\b(?i:he|she|it|they|we|i|you|one|there|who|what|this|that|these|those|his|her|its|their|our|my|after|when"
    r"|while|if|but|and|as|since|in|on|at|no|never|being|having|then|now|once|later|just|already|even|still|every|any|each|some|many|most)\b|^[a-z]+ly$|[a-z]ed$"
)
_CLAUSE_END = re.compile(rf"[;:(—–]|,(?!\d)| --? |\W*$| (?!that\b){_TURN}\b|(?<!^) that\b| (?:amid|during|following)\b")
_JOINT = re.compile(rf" (?:{_PREPOSITION}|to|by|from)(?<! of) (?!(?<= for )[A-Z])")
_TOLD_DAY = re.compile(rf" {_DAY}(?![\w'’])")
_LOOSE_END = re.compile(rf".*\b{_FUNCTION_WORD}|.*[\"“”].*")
_HAS_NAME = re.compile(rf".* [A-Z]|[A-Z]\w+(?<!s) (?:was |has |had |{_PAST.pattern})")


def naming_of(text: str, sentence_start: int, sentence_end: int, start: int, end: int) -> str | None:
    """None if the words around the mention say nothing of which event is meant, or do not stand alone."""
    sentence, start, end = text[sentence_start:sentence_end], start - sentence_start, end - sentence_start
    if is_title_case(text, sentence_start, sentence_end):
        return None
    if rest := _REST_OF_WORD.match(sentence, end):
        end = rest.end()
    naming = _clause(sentence, start, end) if _PAST.match(sentence, start) else _noun_phrase(sentence, start, end)
    return naming if naming and len(naming) <= _LONGEST else None


def _noun_phrase(sentence: str, start: int, end: int) -> str | None:
    phrase = sentence[start:end]
    before = _BEFORE.search(sentence, max(start - _REACH, 0), start)
    if not before or _ONLY_SPOKEN_OF.search(sentence, max(before.start() - _REACH, 0), before.start()):
        return None
    after = _AFTER.match(sentence, end, end + _REACH)
    is_noun = (
        phrase[:1].isupper()
        or _NOUN.fullmatch(phrase.rpartition(" ")[2].lower())
        or sentence.startswith((" of ", " van "), end)
        or _DUTCH_ADJECTIVES.fullmatch(before[0])
    )
    if not is_noun and (before["modifiers"] or not (before["owner"] or before["article"])):
        return None
    first = before.start("owner" if before["owner"] else "modifiers")
    if before["owner"] and not sentence[:first].strip("\"'“‘ "):  # any word has a capital there
        first += before["owner"].rfind(" ") + 1
    opening = _PASSING.sub("", sentence[first:start])
    closing = after[0] if after else ""
    # In Dutch, the clause's object may follow at once: "die tijdens een betoging in Utrecht Carrow bedreigde".
    if (town := _DUTCH_TOWN.match(closing)) and _DUTCH_ARTICLE.match(before[0]) and places_called(town[1]):
        closing = closing if places_called(closing.removeprefix(" in ")) else town[0]
    return _tidy(f"{opening}{phrase}{closing}") if opening or closing or " " in phrase else None


def _clause(sentence: str, start: int, end: int) -> str | None:
    """The subject, the verb, and as much of the rest as is brief. It must hold a name."""
    found = _SUBJECT.search(sentence, max(start - 2 * _REACH, 0), start)
    if not found or _NO_SUBJECT.search(found["subject"]):
        return None
    opening = _tidy(f"{found['subject']} {found['helpers']}{sentence[start:end]}")
    rest = _TOLD_DAY.sub("", sentence[end : end + 2 * _REACH] + "…" * (len(sentence) > end + 2 * _REACH))
    closing = _CLAUSE_END.search(rest)
    rest, room = rest[: closing.start() if closing else None], _LONGEST - len(opening) - 1
    if len(rest) > room:
        rest = rest[: max((joint.start() for joint in _JOINT.finditer(rest, 1, room)), default=0)]
    clause = _tidy(opening + rest)
    is_whole = (rest or found["helpers"].startswith("w")) and not _LOOSE_END.fullmatch(clause)
    return f"{clause}." if is_whole and _HAS_NAME.match(clause) else None


def _tidy(words: str) -> str:
    return without_offices(" ".join(words.replace("’", "'").split()))
