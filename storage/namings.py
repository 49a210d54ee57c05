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


class Naming(NamedTuple):
    """`users` reports have these very words. `backers` have its word for the event, and as many a second word."""

    words: str | None = None
    users: int = 0
    backers: int = 0
    is_vague: bool = False
    is_usual: bool = False  # in its event's most usual word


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
    fitness -= count(r"\.$") + 2 * count(r"\b(his|her|him|their|them|it)\b")
    fits = np.flatnonzero((usage >= _USUAL_WORDING) & ((names > 0) | (~is_vague & (backers > 1))))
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
