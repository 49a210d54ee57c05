"""From the encoder's verdict on each word to mentions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from indexer.batches import Draft
from indexer.encoding.layout import Layout
from indexer.model import heads
from indexer.ragged import pool, spread

_PARTICLE_REACH = 30
_COST_OF_A_WORD = 0.3  # in log-odds, between a verb and its particle
_FIGURES_IN_A_ROW = 0.4
_WORDS_OF_A_LABEL = 3
_SURE_ENOUGH_FOR_A_NAME = 0.6
_SURE_ENOUGH_TO_EXTEND = 0.3
_LEAST_SEPARABLE = -7  # in log-odds; the particle's own verb may be no mention


@dataclass(slots=True)
class Mentions:
    """Word ranges in reading order, with the heads' outputs for each."""

    first: np.ndarray
    end: np.ndarray
    head: np.ndarray
    outputs: np.ndarray
    confidence: np.ndarray
    given: np.ndarray  # the offsets of a mention that came with its article; -1 otherwise


def find_mentions(layout: Layout, outputs: np.ndarray, drafts: list[Draft], threshold: float) -> Mentions:
    tags = softmax(outputs[:, heads.TAG], axis=1)
    eventness = tags[:, heads.BEGIN] + tags[:, heads.INSIDE]
    detecting = np.array([draft.spans is None for draft in drafts])[layout.words["article"]]
    detecting &= _can_report(layout)
    # A word of a name is seldom an event, however much it looks like one: "Development" in a ministry's name.
    in_name = layout.proper_nouns()
    least = np.where(in_name, _SURE_ENOUGH_FOR_A_NAME, threshold)
    adjoins = (layout.words["start"][1:] - layout.words["end"][:-1] <= 1) & (np.diff(layout.words["sentence"]) == 0)
    continues = tags[:, heads.INSIDE] > tags[:, heads.BEGIN]
    least = np.maximum(least, continues * _SURE_ENOUGH_TO_EXTEND)
    first, end = runs(detecting & (eventness > least), adjoins & (continues[1:] | in_name[1:] & in_name[:-1]))
    particles = _particles(layout, outputs, first, end, tags[:, heads.PARTICLE] > np.maximum(eventness, 0.3))

    rows = [np.stack([first, end, particles, np.full_like(first, -1), np.full_like(first, -1)], axis=1)]
    for article, draft in enumerate(drafts):
        for in_title, given in ((True, draft.title_spans), (False, draft.spans)):
            if given:
                rows.append(_given_rows(layout, article, in_title, given))
    table = _with_kept(layout, drafts, np.concatenate(rows))
    table = table[np.argsort(table[:, 0], kind="stable")]
    first, end, particles = table[:, :3].T

    owners, words = spread(first, end)
    head = words[np.lexsort((-eventness[words].round(1), owners))][np.cumsum(end - first) - (end - first)]
    split = np.flatnonzero(particles >= 0)
    owners, words = np.concatenate([owners, split]), np.concatenate([words, particles[split]])
    # A given span may hold many words besides its trigger.
    pooled = pool(outputs, owners, words, len(first), 1.1 - tags[words, heads.OUTSIDE])
    return Mentions(first, np.maximum(end, particles + 1), head, pooled, eventness[head], table[:, 3:])


def _given_rows(layout: Layout, article: int, in_title: bool, given: list[tuple[int, int]]) -> np.ndarray:
    spans = np.array(sorted(given))
    return np.column_stack([layout.words_of(article, spans, in_title=in_title), np.full(len(spans), -1), spans])


def _with_kept(layout: Layout, drafts: list[Draft], table: np.ndarray) -> np.ndarray:
    """A kept mention replaces what was found at either of its ends. A verb and its particle may hold others."""
    kept = [
        _given_rows(layout, article, in_title, [(start, end)])
        for article, draft in enumerate(drafts)
        for in_title, start, end in draft.kept
    ]
    if not kept:
        return table
    rows = np.concatenate(kept)
    owners, words = spread(table[:, 0], table[:, 1])
    replaced = owners[np.isin(words, [rows[:, 0], rows[:, 1] - 1])]
    return np.concatenate([np.delete(table, replaced, axis=0), rows])


def _can_report(layout: Layout) -> np.ndarray:
    """The words that are no figure, and in no sign-off, subheading, speaker's label or row of a table."""
    is_figure = np.array([spelling[0].isdigit() for spelling in layout.spellings], bool)
    sentence = layout.words["sentence"]
    words, figures = np.bincount(sentence), np.bincount(sentence, is_figure)
    is_closed = np.array([layout.text[end - 1] in '.!?"”' for end in layout.sentences["end"].tolist()], bool)
    is_label = (words <= _WORDS_OF_A_LABEL) & (layout.sentences["place"] > 1)
    is_prose = (words > 1) & (is_closed | ~is_label & (figures < _FIGURES_IN_A_ROW * words))
    return ~is_figure & (is_prose | (layout.sentences["place"] == 0))[sentence]


def runs(chosen: np.ndarray, continues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ranges of chosen words. `continues` says of each word after the first whether it can extend one."""
    joined = chosen[1:] & chosen[:-1] & continues
    first = np.flatnonzero(chosen & ~np.concatenate([[False], joined]))
    return first, np.flatnonzero(chosen & ~np.concatenate([joined, [False]])) + 1


def _particles(
    layout: Layout, outputs: np.ndarray, first: np.ndarray, end: np.ndarray, found: np.ndarray
) -> np.ndarray:
    """For each mention, the word that completes it, as "aan" does "hield"; -1 if none does."""
    particles = np.full(len(first), -1)
    for word in np.flatnonzero(found).tolist():
        earliest = max(layout.sentences["first_word"][layout.words["sentence"][word]], word - _PARTICLE_REACH)
        before = np.arange(np.searchsorted(first, earliest), np.searchsorted(end, word, side="right"))
        before = before[(particles[before] < 0) & (outputs[first[before], heads.SEPARABLE] > _LEAST_SEPARABLE)]
        if len(before):
            fit = outputs[first[before], heads.SEPARABLE] - _COST_OF_A_WORD * (word - first[before])
            particles[before[fit.argmax()]] = word
    return particles
