"""Each article's distinct terms, and the slots that say which of them stand near a mention or in the lead."""

from dataclasses import dataclass

import numpy as np

from indexer.encoding import features, lexicon
from indexer.encoding.layout import Layout
from indexer.model import heads
from indexer.ragged import ranks

LEAD_WORDS = 45
_KEYS_OF_LEAD, _KEYS_OF_REST = 20, 12
# TERM.weight holds rarity on this scale until the stream's own counts replace it.
RARITY_SCALE = 25
_RARE, _VERY_RARE = 4.0, 5.5
# The end of a sentence sets words this much further apart.
_SENTENCE_BREAK = 12


@dataclass(slots=True)
class Terms:
    rows: np.ndarray
    counts: np.ndarray  # terms in each article
    facts: np.ndarray  # of each word
    slot: np.ndarray  # each word's term, numbered within its article
    kind: np.ndarray  # of each word's term
    in_lead: np.ndarray
    position: np.ndarray  # of each word, in steps from the start of its article

    @classmethod
    def of(cls, layout: Layout, roles: np.ndarray) -> "Terms":
        article = layout.words["article"]
        langs = [layout.langs[number] for number in article.tolist()]
        facts = np.fromiter(map(lexicon.facts, layout.spellings, langs), lexicon.FACTS, len(langs))
        in_lead = np.arange(len(article)) - np.searchsorted(article, article) < LEAD_WORDS
        proper = layout.proper_nouns()
        is_plain = facts["shape"] & (lexicon.FUNCTION_WORD | lexicon.TIME_WORD) == 0
        # A year is a figure too, and "May" can be a person.
        content = np.flatnonzero(
            is_plain | (facts["shape"] & lexicon.NUMBER > 0) | proper & (roles == heads.PARTICIPANT)
        )
        keys, term = np.unique(article[content] << 32 | facts["term"][content], return_inverse=True)

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(term, values[content], len(keys))

        # The case of a recased word is a guess, so only its role or its rarity can make it a name.
        shouted = layout.sentences["shouted"][layout.words["sentence"]] > 0
        capital = (facts["shape"] & lexicon.CAPITAL > 0) | shouted
        named_role = (roles == heads.PLACE) | ((roles == heads.PARTICIPANT) & (facts["rarity"] > _RARE))
        named_role |= shouted & (facts["rarity"] > _VERY_RARE)
        sure = proper | (capital & named_role)
        is_name = total(sure) > total(~capital)
        is_place = is_name & (2 * total(roles == heads.PLACE) >= total(capital))
        is_number = total((facts["shape"] & lexicon.NUMBER > 0) & (roles != heads.TIME)) > 0
        kind = features.NAME * (is_name & ~is_place) + features.PLACE * is_place + features.NUMBER * is_number

        rows = np.empty(len(keys), features.TERM)
        rows["hash"] = keys & 0xFFFFFFFF
        rows["weight"] = (RARITY_SCALE * total(facts["rarity"]) / np.bincount(term)).clip(0, 255)
        rows["kind"] = kind + (total(1 + 2 * in_lead).clip(0, 31).astype(int) << features.COUNT_SHIFT)
        counts = np.bincount(keys >> 32, minlength=len(layout.langs))
        slot = np.full(len(article), features.EMPTY_SLOT)
        slot[content] = np.minimum(term - (np.cumsum(counts) - counts)[article[content]], features.EMPTY_SLOT)
        word_kind = np.zeros(len(article), int)
        word_kind[content] = kind[term]
        rows["forename"] = features.EMPTY_SLOT
        named = (word_kind == features.NAME) & capital
        follows = named[1:] & named[:-1] & proper[1:] & (layout.words["start"][1:] - layout.words["end"][:-1] == 1)
        later = 1 + np.flatnonzero(follows)[::-1]  # the first use is assigned last, and stays
        rows["forename"][term[np.searchsorted(content, later)]] = slot[later - 1]
        steps = np.arange(len(article)) + _SENTENCE_BREAK * layout.words["sentence"]
        return cls(rows, counts, facts, slot, word_kind, in_lead, steps - steps[np.searchsorted(article, article)])

    def word_rows(self, layout: Layout) -> np.ndarray:
        content = np.flatnonzero(self.of_kind(None))
        rows = np.empty(len(content), features.WORD)
        rows["slot"] = self.slot[content]
        opens = np.diff(layout.words["article"][content], prepend=-1) > 0
        rows["step"] = np.where(opens, self.position[content], np.diff(self.position[content], prepend=0)).clip(max=255)
        return rows

    def of_kind(self, kind: int | None) -> np.ndarray:
        return self.slot != features.EMPTY_SLOT if kind is None else self.kind == kind

    def slots_of(self, words: np.ndarray) -> np.ndarray:
        return np.where(words < 0, features.EMPTY_SLOT, self.slot[words])

    def key_words(self, layout: Layout) -> np.ndarray:
        """The first uses of each article's first terms, and of those others that are rare, frequent or names."""
        article, words = layout.words["article"], np.flatnonzero(self.of_kind(None))
        words = words[np.sort(np.unique(article[words] << 16 | self.slot[words], return_index=True)[1])]
        owners = article[words]
        rows = self.rows[(np.cumsum(self.counts) - self.counts)[owners] + self.slot[words]]
        leads = self.in_lead[words] & (np.arange(len(words)) - np.searchsorted(owners, owners) < _KEYS_OF_LEAD)
        is_named = rows["kind"] & (features.NAME | features.PLACE) > 0
        telling = rows["weight"] * np.sqrt(rows["kind"] >> features.COUNT_SHIFT, dtype=np.float32) * (1 + is_named)
        return words[leads | (ranks(owners, telling * ~leads) < _KEYS_OF_REST)]
