"""Tells a wire copy from another report in the same template.

Copies differ by what editors add and cut. Reports from one template differ by names and figures in the same slots.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.corrections.anchors import anchors_by_article, match_unchanged
from indexer.ingest.admission import Entry
from storage.events import NO_EVENT
from storage.furniture import as_read
from storage.mentions import mentions_of_articles
from storage.session import Session
from storage.tokenizer import tokens

_MIN_SIMILARITY = 0.6
_CANDIDATES = 3
_MIN_SHARED = 0.8
_MAX_TOKENS = 2000
_SHORT_TOKENS = 60
_TOKENS_PER_ALLOWED_CHANGE = 400
_SHINGLE = 3
_NAME_TOKENS = 8
# A notice of fewer tokens that comes again after more than this time tells of another meeting or payout.
_NOTICE_TOKENS = 200
_NOTICE_LIFE = timedelta(days=4)
# The share of a headline's letters that its text must have, for the text to be about it.
_BORNE_OUT = 0.25
# Figures and dates that have no digit or capital to tell them by.
_PLAIN_FACTS = re.compile(
    r"one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twee|drie|vier|vijf|zes|zeven|acht|negen|tien|elf"
    r"|twaalf|(maan|dins|woens|donder|vrij|zater|zon)dag\w*"
    r"|januari|februari|maart|april|mei|juni|juli|augustus|september|oktober|november|december"
)


@dataclass(slots=True, frozen=True)
class Shingled:
    title: set[str]
    tokens: list[str]
    in_lower_case: list[bool]
    facts: set[str]  # names and figures
    shingles: set[tuple[str, ...]]
    dated: datetime | None

    @classmethod
    def of(cls, title: str | None, text: str | None, dated: datetime | None = None) -> "Shingled":
        written = tokens(((text or "").strip() or title or "")[: _MAX_TOKENS * 8])[:_MAX_TOKENS]
        folded = [token.casefold() for token in written]
        return cls(
            title=set(tokens((title or "").casefold())),
            tokens=folded,
            in_lower_case=[token[0].islower() for token in written],
            facts={token.casefold() for token in written if not token[0].islower()},
            shingles=set(zip(*(folded[start:] for start in range(_SHINGLE)), strict=False)) or {tuple(folded)},
            dated=dated,
        )


def find_originals(
    session: Session, entries: list[Entry], neighbours: pa.Table, listed: dict[int, int]
) -> dict[int, int]:
    """For each entry that is a copy, or is `listed` with an earlier article, the first article of its report."""
    near = neighbours.filter(pc.field("similarity") >= _MIN_SIMILARITY).sort_by([("similarity", "descending")])
    candidates: dict[int, list[int]] = {}
    for earlier, later in zip(near["article_a"].to_pylist(), near["article_b"].to_pylist(), strict=True):
        if earlier < later and len(candidates.setdefault(later, [])) < _CANDIDATES:
            candidates[later].append(earlier)
    candidates |= {later: [earlier] for later, earlier in listed.items()}
    if not candidates:
        return {}
    wanted = [earlier for found in candidates.values() for earlier in found]
    stored = session.by_article(
        "articles", "article_id, title, text, furniture, dated, duplicate_of", wanted
    ).to_pylist()
    texts = {row["article_id"]: (as_read(row, "title"), as_read(row, "text"), row["dated"]) for row in stored}
    texts |= {entry.article_id: (*entry.as_read(), entry.dated) for entry in entries}
    entry_ids = {entry.article_id for entry in entries}
    originals = {row["article_id"]: row["duplicate_of"] for row in stored if row["duplicate_of"]}
    originals = {copy: original for copy, original in originals.items() if copy not in entry_ids}
    wordings = {key: Shingled.of(*texts[key]) for key in {*wanted, *candidates} if key in texts}
    for later in sorted(entry_ids & candidates.keys()):
        for earlier in candidates[later]:
            if later in listed or (earlier in wordings and is_copy(wordings[earlier], wordings[later])):
                original = originals.get(earlier, earlier)
                originals[later] = originals.get(original, original)
                break
    return {copy: original for copy, original in originals.items() if copy in entry_ids}


def find_twins(session: Session, entries: list[Entry], mentions: pa.Table, originals: dict[int, int]) -> np.ndarray:
    """For the mentions that a copy shares with its original: their row, and the id and event of the original's.

    The event is NO_EVENT if the original is in the batch too.
    """
    if not originals:
        return np.zeros((0, 3), np.int64)
    texts = {entry.article_id: (entry.article.title, entry.article.text) for entry in entries}
    stored = sorted(set(originals.values()) - texts.keys())
    for row in session.by_article("articles", "article_id, title, text", stored).to_pylist():
        texts[row["article_id"]] = row["title"], row["text"]
    involved = pc.field("article_id").isin([*originals, *originals.values()])
    rows = mentions.append_column("row", pa.arange(0, len(mentions))).filter(involved).to_pylist()
    if stored:
        rows += mentions_of_articles(session, stored).to_pylist()
    anchors = anchors_by_article(enumerate(rows), texts)
    twins = [
        (rows[ours]["row"], rows[theirs]["mention_id"], rows[theirs].get("event_id", NO_EVENT))
        for copy, original in originals.items()
        for ours, theirs in match_unchanged(anchors[original], anchors[copy]).items()
    ]
    return np.array(twins, np.int64).reshape(-1, 3)


def is_copy(one: Shingled, other: Shingled) -> bool:
    shorter, longer = sorted((one, other), key=lambda wording: len(wording.tokens))
    if not shorter.tokens or len(shorter.shingles & longer.shingles) < _MIN_SHARED * len(shorter.shingles):
        return False
    # Sharing a few lines with a long article is quoting it.
    if len(shorter.tokens) < len(longer.tokens) / (2 if len(shorter.tokens) < _SHORT_TOKENS else 5):
        return False
    # A short template may name its subject in the headline only.
    if (
        len(shorter.tokens) < _SHORT_TOKENS
        and _subject_only_in_title(one, other)
        and _subject_only_in_title(other, one)
    ):
        return False
    # A placeholder or a bare table says nothing of what it is about, so the headlines must agree.
    if one.title != other.title and _ignores_title(one) and _ignores_title(other):
        return False
    much_later = bool(one.dated and other.dated and abs(one.dated - other.dated) > _NOTICE_LIFE)
    if much_later and len(shorter.tokens) < _NOTICE_TOKENS:
        return False
    allowed = 0 if much_later else len(shorter.tokens) // _TOKENS_PER_ALLOWED_CHANGE
    return one.tokens == other.tokens or _changed_facts(one, other) <= allowed


def _ignores_title(wording: Shingled) -> bool:
    return sum(map(len, wording.title.intersection(wording.tokens))) < _BORNE_OUT * sum(map(len, wording.title))


def _subject_only_in_title(one: Shingled, other: Shingled) -> bool:
    """The headline has words of its own, and the text has figures but few names that could tell the subject."""
    figures = sum(token[0].isdigit() for token in one.tokens)
    return bool(one.title - other.title - set(other.tokens)) and figures * 10 >= len(one.tokens)


def _changed_facts(one: Shingled, other: Shingled) -> int:
    changes = 0
    for kind, start, end, other_start, other_end in SequenceMatcher(None, one.tokens, other.tokens).get_opcodes():
        if kind == "equal":
            continue
        ours, theirs = set(one.tokens[start:end]), set(other.tokens[other_start:other_end])
        if kind != "replace":
            within = start > 0 and end < len(one.tokens)
            changes += within and (_extends_name(ours, one, other) or _extends_name(theirs, other, one))
            continue
        ours, theirs = _facts(ours - theirs, one), _facts(theirs - ours, other)
        opens_sentence = (
            start == 0 and end < len(one.tokens) and one.in_lower_case[end] and max(end, other_end) <= _NAME_TOKENS
        )
        if (start == 0 or end == len(one.tokens)) and not opens_sentence:
            # Bylines and footers differ between copies, but headlines do not mention them.
            changes += bool(ours & one.title - other.title and theirs & other.title - one.title)
        else:
            changes += bool(ours and theirs)
    return changes


def _facts(tokens: set[str], wording: Shingled) -> set[str]:
    return {token for token in tokens if token in wording.facts or _PLAIN_FACTS.fullmatch(token)}


def _extends_name(added: set[str], one: Shingled, other: Shingled) -> bool:
    """Whether words that only `one` has make its subject another: "Acme Growth Fund" beside "Acme Fund"."""
    is_name = 0 < len(added) <= _NAME_TOKENS and added <= one.facts
    return is_name and bool(added & one.title - other.title - set(other.tokens))
