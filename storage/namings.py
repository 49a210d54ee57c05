"""Which of its reports' namings suits an event: the one whose words the other reports use too."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# "The Supreme Court's decision" says who, and not what.
_VAGUE = (
    r"(?i)\b(decisions?|ruling|opinion|order|remarks?|comments?|statements?|announcement|moves?|actions?|case|speech"
    r"|response|reaction|efforts?|plans?|posts?|tweets?|letter|bill|claims?|threats?|visit|proposal|report|incident"
    r"|event|besluit|uitspraak|voorstel)$"
)
_FUNCTION_WORDS = r"\b(the|an?|of|in|on|at|to|for|by|with|w(as|ere)|ha(s|ve|d)|been|his|her|s|de|het|een|van|op)\b"
# A phrase names an event only in a word that is used this often, compared with the most usual one.
_USUAL_WORDING = 0.3
_STEM = 5
# A word counts for the root of the share of reports that use it, less this.
_COST_OF_A_WORD = 0.25
MANY_REPORTS = 8
PRONOUN = r"\b(his|her|him|their|them|it)\b"
_PREPOSITION = "(?:in|at|over|on|about|against|for|with|between|near)"
# A phrase stands without its complement. A clause does so only after a passive verb, or after another complement.
_PHRASE = rf"^(.+?) (?:{_PREPOSITION}|of|van|op|bij|tegen) .*[^.]$"
_CLAUSE = rf"^(.+ (?:was|were|been) \w+ed|.+ {_PREPOSITION} .+?) {_PREPOSITION} .*(\.)$"
# Few mentions of an event have any complement. That of a phrase says which event it is, that of a clause adds detail.
_SHARE_FOR_PHRASE, _SHARE_FOR_CLAUSE = 0.03, 0.2
# How a complement brings in a name from the card: "death of Aldous" and "rally in Orrin", but not "protests on Carrow".
_LEADS_TO = {
    "participants": (" of ", " against ", " over ", " van ", " tegen "),
    "places": (" in ", " at ", " near ", " bij "),
}


class Naming(NamedTuple):
    """`users` reports have these very words. `backers` have its word for the event, and as many a second word."""

    words: str | None = None
    users: int = 0
    backers: int = 0
    is_vague: bool = False
    is_usual: bool = False  # in its event's most usual word


def without_stray_complements(
    members: pa.Table, event: np.ndarray, reports: np.ndarray, card: dict[str, pa.Array]
) -> pa.Table:
    """In an event of many `reports`, a complement needs a fair share of them, or a name on the event's `card`."""
    texts = members["naming"].combine_chunks()
    is_judged = texts.is_valid().to_numpy(zero_copy_only=False) & (reports[event] >= MANY_REPORTS)
    if not is_judged.any():
        return members
    whole, event = texts.filter(is_judged), event[is_judged]
    heads = pc.replace_substring_regex(pc.replace_substring_regex(whole, _PHRASE, r"\1"), _CLAUSE, r"\1\2")
    complements = [
        text[len(head.removesuffix(".")) :].lower()
        for text, head in zip(whole.to_pylist(), heads.to_pylist(), strict=True)
    ]
    backers = _reports_with(pa.array(complements), event, members["report"].to_numpy()[is_judged])
    share = np.where(pc.ends_with(whole, "."), _SHARE_FOR_CLAUSE, _SHARE_FOR_PHRASE)
    is_backed = backers >= np.maximum(share * reports[event], 2)
    for row in np.flatnonzero(~is_backed).tolist():
        is_backed[row] = _names_its_own(complements[row], card, event[row])
    kept = pc.if_else(is_backed, whole, heads)
    return members.drop_columns("naming").append_column("naming", pc.replace_with_mask(texts, is_judged, kept))


def _names_its_own(complement: str, card: dict[str, pa.Array], event: int) -> bool:
    return any(
        name.lower().rpartition(" ")[2] in complement.removesuffix(".").split()
        for role, prepositions in _LEADS_TO.items()
        if complement.startswith(prepositions)
        for name in card[role][event].as_py()
    )


def best_namings(members: pa.Table, event: np.ndarray, usage: np.ndarray, claims: np.ndarray) -> list[Naming]:
    """For each event. The arrays have a row for each of `members`, whose events `event` numbers in order, from 0.

    `usage` is how often a mention's word is used, compared with its event's most usual one.
    `claims` decide between equals.
    """
    chosen = [Naming()] * (event[-1] + 1)
    rows = np.flatnonzero(members["naming"].is_valid().to_numpy())
    if not len(rows):
        return chosen
    texts, wording, reports = (members[name].take(rows).combine_chunks() for name in ("naming", "wording", "report"))
    event, usage, claims, report = event[rows], usage[rows], claims[rows], reports.to_numpy()

    def count(pattern: str) -> np.ndarray:
        return pc.count_substring_regex(texts, pattern).to_numpy()

    users = _reports_with(pc.utf8_lower(texts), event, report)
    agreement, backers = _agreement(texts, event, report)
    backers = np.minimum(backers, _reports_with(wording, event, report))
    names, is_vague = count(r"\p{Lu}\pL+|\d{4}"), count(_VAGUE) > 0
    fitness = np.log(users * usage) + 1.5 * agreement + 0.5 * np.minimum(names, 2) + 0.25 * count(r"\S+").clip(max=4)
    fitness -= count(r"\.$") + 2 * count(PRONOUN)
    fits = np.flatnonzero((usage >= _USUAL_WORDING) & ((names > 0) | (~is_vague & (np.maximum(backers, users) > 1))))
    ranked = fits[np.lexsort((-claims[fits], -fitness[fits], is_vague[fits], event[fits]))]
    best = ranked[np.unique(event[ranked], return_index=True)[1]]
    for row, text in zip(best.tolist(), texts.take(best).to_pylist(), strict=True):
        chosen[event[row]] = Naming(
            text, int(users[row]), int(backers[row]), bool(is_vague[row]), bool(usage[row] == 1)
        )
    return chosen


def _agreement(texts: pa.Array, event: np.ndarray, report: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each naming, what its words count for together, and how many reports have the second commonest."""
    telling = pc.replace_substring_regex(pc.utf8_lower(texts), rf"{_FUNCTION_WORDS}|[^\pL\pN]", " ")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(telling))
    owner = pc.list_parent_indices(words).to_numpy()
    users = _reports_with(pc.utf8_slice_codeunits(words.flatten(), 0, _STEM), event[owner], report[owner])
    reports = np.bincount(np.unique(event << 32 | report) >> 32)[event[owner]]
    agreement = np.bincount(owner, np.sqrt((users - 1) / reports) - _COST_OF_A_WORD, len(texts))
    users = users[np.lexsort((-users, owner))]
    is_second = np.arange(len(owner)) - np.searchsorted(owner, owner) == 1
    return agreement, np.bincount(owner, users * is_second, len(texts))


def _reports_with(values: pa.Array, event: np.ndarray, report: np.ndarray) -> np.ndarray:
    """For each value, how many reports of its event have it."""
    value = np.unique(event << 32 | values.dictionary_encode().indices.to_numpy(), return_inverse=True)[1]
    return np.bincount(np.unique(value << 32 | report) >> 32)[value]
