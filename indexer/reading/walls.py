"""Pages that stand in the place of an article: errors, robot checks and cookie walls."""

import re

_WALL_TITLE = re.compile(
    r"""(?:(?:http\s)?(?:error|fout|fehler|erreur)\W*)?(?:[345]\d\d\W*)?
    (?: [345]\d\d | error | oops | forbidden | unauthorized | access\s(?:denied|to\sthis\spage\shas\sbeen\sdenied)
      | (?:page\s|file\s|article\s)?(?:not\sfound|unavailable) | bad\s(?:gateway|request) | gateway\stime-?out
      | service\s(?:temporarily\s)?unavailable | (?:internal\s)?server\serror | too\smany\srequests
      | (?:temporary|permanent)\sredirect | moved\spermanently | redirecting | just\sa\smoment | are\syou\sa\srobot
      | attention\srequired | before\syou\scontinue(?:\sto\s\w+)? | we\s(?:use\scookies|value\syour\sprivacy)
      | cookies?(?:\s?(?:consent|wall|muur|settings|instellingen|melding))? | (?:\w+\s){0,2}privacy\sgate
      | (?:please\s)?enable\s(?:javascript|cookies) | log\s?in | sign\sin | inloggen | voordat\sje\sverdergaat.*
      | pagina\sniet\sgevonden | seite\snicht\sgefunden | page\s(?:introuvable|non\strouvée) | página\sno\sencontrada )
    \W*(?:[45]\d\d\W*)?""",
    re.IGNORECASE | re.VERBOSE,
)
# A wall speaks to its reader, which a report about cookies or outages does not.
_WALL_WORDS = re.compile(
    r"""\b(?: (?:we|wij|wir|nous)\b[^.]{0,70}
        \b(?:use|gebruiken|gebruik|plaatsen|verwenden|nutzen|utilisons)\b[^.]{0,50}\bcookies
      | (?:gebruiken|plaatsen|verwenden|nutzen)\s(?:we|wij|wir)\b[^.]{0,50}\bcookies | utilizamos\scookies
      | (?:this|our|deze|onze|diese)\s(?:web)?site\s(?:uses|gebruikt|maakt\sgebruik\svan|verwendet)\b[^.]{0,30}cookies
      | (?:accept|reject)\sall\scookies | (?:please\s|to\s)(?:enable|turn\son)\s(?:javascript|js|cookies)
      | enable\sjavascript\sand\scookies | verify(?:ing)?\s(?:that\s)?you\sare\s(?:a\s)?human | checking\syour\sbrowser
      | page\s(?:that\s)?you(?:\sare|'re|’re|\swere)?\s(?:looking\sfor|requested) | pagina\sdie\s(?:je|u)\szoekt
      | (?:this|that|the)\spage\s(?:could\snot|cannot|can.t)\sbe\sfound | you\sdon.t\shave\spermission\sto\saccess
      | unavailable\sin\s(?:most\sEuropean\scountries|your\s(?:region|country|location)) )""",
    re.IGNORECASE | re.VERBOSE,
)


def is_wall_page(tab_title: str, heading: str) -> bool:
    """A site puts its name beside the tab's title but not in the heading, where more words make a headline."""
    if heading and any(map(_WALL_TITLE.fullmatch, parts := _parts(heading))):
        return all(map(_WALL_TITLE.fullmatch, parts))
    return _is_wall_title(tab_title)


def is_wall_item(title: str, text: str) -> bool:
    """Feeds that are scraped from a site pass its error pages on as items. A headline's words alone prove little."""
    if is_wall_text(text):
        return not title or _is_wall_title(title)
    is_bare = all(map(_WALL_TITLE.fullmatch, _parts(title)))
    return is_bare and (not text or (re.search(r"\b[45]\d\d\b", title) is not None and not title.isdigit()))


def _is_wall_title(title: str) -> bool:
    others = [part for part in _parts(title) if not _WALL_TITLE.fullmatch(part)]
    return len(others) < len(_parts(title)) and all(map(_may_be_site_name, others))


def _may_be_site_name(part: str) -> bool:
    words = part.split()
    return len(words) <= 2 or (len(words) <= 5 and not any(word.islower() and len(word) > 3 for word in words))


def _parts(title: str) -> list[str]:
    return re.split(r"\s[|–—·-]\s", title.strip())


def is_wall_text(text: str) -> bool:
    return len(text) < 4000 and _WALL_WORDS.search(text[:400]) is not None
