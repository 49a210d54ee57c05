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


def is_wall_title(title: str) -> bool:
    """Whether a title, before or after the site's name, is that of an error or a wall."""
    parts = re.split(r"\s[|–—·-]\s", title.strip())
    return any(_WALL_TITLE.fullmatch(part) for part in parts) and sum(len(part.split()) for part in parts) < 12


def is_wall_text(text: str) -> bool:
    return len(text) < 4000 and _WALL_WORDS.search(text[:400]) is not None
