"""Give each mention the time that belongs to it, and each article the time that its lead names."""

from datetime import date

import numpy as np

from indexer.batches import Draft
from indexer.encoding import lexicon, times
from indexer.encoding.attachment import Attachments
from indexer.encoding.detection import Mentions
from indexer.encoding.features import to_byte
from indexer.encoding.layout import Layout
from indexer.encoding.terms import Terms
from indexer.model import heads

_PLAUSIBLE_YEARS = range(1000, 3000)


def add_times(
    layout: Layout,
    terms: Terms,
    mentions: Mentions,
    attachments: Attachments,
    drafts: list[Draft],
    mention_rows: np.ndarray,
    article_rows: np.ndarray,
) -> None:
    article = layout.words["article"]
    time_words = np.flatnonzero(terms.facts["shape"] & lexicon.TIME_WORD).tolist()
    todays = [d.published.date() if d.published and d.published.year in _PLAUSIBLE_YEARS else None for d in drafts]

    def resolve(word: int, ahead: bool = False) -> times.Period | None:
        sentence = layout.sentences[layout.words["sentence"][word]]
        first = max(sentence["first_word"], word - 2)
        around = layout.spellings[first : min(sentence["end_word"], word + 3)]
        return times.resolve(around, word - first, layout.langs[article[word]], todays[article[word]], ahead)

    for word in time_words:
        # An undated article often opens with a date line.
        if todays[article[word]] is None and terms.in_lead[word] and _is_date_line(layout, word):
            period = resolve(word)
            if period and period.days == 1:
                todays[article[word]] = date.fromordinal(period.first)
    article_rows["day"] = [today.toordinal() if today else 0 for today in todays]

    periods = {word: period for word in time_words if (period := resolve(word))}
    for word in reversed(periods):
        if terms.in_lead[word] and not _is_date_line(layout, word):
            article_rows[["first_day", "days", "weekday"]][article[word]] = periods[word]

    resolved = np.zeros(len(article), bool)
    resolved[list(periods)] = True
    words, chances = (column[:, 0] for column in attachments.likeliest(heads.WHEN, resolved, 1, least=0.02))
    is_ahead = mentions.outputs[:, heads.FUTURE] > 0
    # In "vowed on Tuesday to rebuild", the day is that of the vow.
    is_taken = is_ahead & np.isin(words, words[~is_ahead & (chances > 0.5)])
    words[is_taken], chances[is_taken] = -1, 0
    timed = np.flatnonzero(words >= 0)
    ahead = is_ahead[timed].tolist()
    found = [
        (is_coming and resolve(word, True)) or periods[word]
        for word, is_coming in zip(words[timed].tolist(), ahead, strict=True)
    ]
    for name, values in zip(("first_day", "days", "weekday"), np.array(found, int).reshape(-1, 3).T, strict=True):
        mention_rows[name][timed] = values
    mention_rows["when_chance"] = to_byte(chances)


def _is_date_line(layout: Layout, word: int) -> bool:
    """Whether the word's sentence is short and rich in figures, as "Updated July 3, 2013 6:22" is."""
    sentence = layout.sentences[layout.words["sentence"][word]]
    spellings = layout.spellings[sentence["first_word"] : sentence["end_word"]]
    return len(spellings) <= 14 and 3 * sum(spelling[0].isdigit() for spelling in spellings) >= len(spellings)
