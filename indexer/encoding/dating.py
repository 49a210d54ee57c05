"""Give each mention the time that its sentence names, and each article the time that its lead names."""

from datetime import date

import numpy as np

from indexer.batches import Draft
from indexer.encoding import lexicon, times
from indexer.encoding.detection import Mentions
from indexer.encoding.layout import Layout
from indexer.encoding.terms import Terms, nearest_words
from indexer.model import heads

_PLAUSIBLE_YEARS = range(1000, 3000)


def add_times(
    layout: Layout,
    terms: Terms,
    mentions: Mentions,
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
    nearest = nearest_words(layout, resolved, mentions.head, 1)[:, 0]
    timed = np.flatnonzero(nearest >= 0)
    distances = np.abs(nearest[timed] - mentions.head[timed])
    # The mention nearest to a time says which way it points: in "vowed on Tuesday to fight", back.
    closest = timed[np.argsort(distances, kind="stable")[::-1]]
    ahead = dict(zip(nearest[closest].tolist(), mentions.outputs[closest, heads.UNCERTAIN] > 0, strict=True))
    found = [(ahead[word] and resolve(word, True)) or periods[word] for word in nearest[timed].tolist()]
    for name, values in zip(("first_day", "days", "weekday"), np.array(found, int).reshape(-1, 3).T, strict=True):
        mention_rows[name][timed] = values
    mention_rows["time_distance"][timed] = distances.clip(max=255)


def _is_date_line(layout: Layout, word: int) -> bool:
    """Whether the word's sentence is short and rich in figures, as "Updated July 3, 2013 6:22" is."""
    sentence = layout.sentences[layout.words["sentence"][word]]
    spellings = layout.spellings[sentence["first_word"] : sentence["end_word"]]
    return len(spellings) <= 14 and 3 * sum(spelling[0].isdigit() for spelling in spellings) >= len(spellings)
