"""A batch of articles as columns of sentences, words and tokens over one joined text."""

from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np
from tokenizers import Tokenizer

from indexer.batches import Draft
from indexer.encoding import lexicon, subwords
from indexer.encoding.cleaning import CleanText, clean

# `place` is 0 in the title, 1 in the text's first sentence, and so on. Offsets are into the joined text.
SENTENCE = np.dtype(
    [(name, "i8") for name in ("article", "place", "start", "end", "first_word", "end_word", "shouted")]
)
WORD = np.dtype([(name, "i8") for name in ("article", "sentence", "start", "end")])


@dataclass(slots=True)
class Layout:
    text: str
    langs: list[str]
    fields: list[CleanText]  # each article's title, then its text
    field_starts: np.ndarray
    sentences: np.ndarray
    words: np.ndarray
    spellings: list[str]

    @classmethod
    def of(cls, drafts: list[Draft], tokenizer: Tokenizer | None = None) -> "Layout":
        """With a tokenizer, its pieces are the words of scripts that are written without spaces."""
        langs = [lexicon.language_of(draft.lang, f"{draft.title} {draft.text[:1000]}") for draft in drafts]
        fields = []
        for draft, lang in zip(drafts, langs, strict=True):
            body = clean(draft.text, lang)
            fields += [clean(draft.title, lang, is_title=True, cased_by=body.text), body]
        text = "\n".join(field.text for field in fields)
        field_starts = np.cumsum([0] + [len(field.text) + 1 for field in fields])[:-1]

        rows, spellings = [], []
        spans: list[tuple[int, int]] = []
        for number, (field, offset) in enumerate(zip(fields, field_starts.tolist(), strict=True)):
            place = is_body = number % 2
            for start, end in field.sentences:
                if found := lexicon.words_in(text, offset + start, offset + end, tokenizer):
                    word_range, shouted = (len(spans), len(spans) + len(found)), (start, end) in field.shouted
                    rows.append((number // 2, place, offset + start, offset + end, *word_range, shouted))
                    spans += [word.span() for word in found]
                    spellings += [word[0] for word in found]
                    # A date line or a credit is not the first sentence.
                    place += is_body and (place > 1 or len(found) > 4)
        sentences = np.array(rows, SENTENCE)
        words = np.empty(len(spans), WORD)
        words["start"], words["end"] = _pairs(spans).T
        words["sentence"] = np.repeat(np.arange(len(sentences)), sentences["end_word"] - sentences["first_word"])
        words["article"] = sentences["article"][words["sentence"]]
        return cls(text, langs, fields, field_starts, sentences, words, spellings)

    def only(self, chosen: np.ndarray) -> "Layout":
        """With just the sentences of this mask."""
        sentences, kept = self.sentences[chosen], chosen[self.words["sentence"]]
        lengths = sentences["end_word"] - sentences["first_word"]
        sentences["end_word"] = np.cumsum(lengths)
        sentences["first_word"] = sentences["end_word"] - lengths
        words = self.words[kept]
        words["sentence"] = np.repeat(np.arange(len(sentences)), lengths)
        return replace(self, sentences=sentences, words=words, spellings=list(compress(self.spellings, kept.tolist())))

    def sentence_texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.sentences[["start", "end"]].tolist()]

    def proper_nouns(self) -> np.ndarray:
        """Words whose capital means something: not a sentence's first, nor those of a Title Case or recased one."""
        capital = np.array([spelling[0].isupper() for spelling in self.spellings], bool)
        sentence = self.words["sentence"]
        title_case = (np.bincount(sentence, capital) > 0.7 * np.bincount(sentence)) | (self.sentences["shouted"] > 0)
        return capital & ~title_case[sentence] & (np.arange(len(sentence)) != self.sentences["first_word"][sentence])

    def tokenize(self, tokenizer: Tokenizer) -> tuple[list[np.ndarray], np.ndarray]:
        """Each sentence's token ids, and each word's range in all those tokens laid end to end."""
        ids, offsets, lengths = subwords.tokenize(tokenizer, self.sentence_texts())
        token_ids = np.split(ids, np.cumsum(lengths)[:-1])
        offsets += np.repeat(self.sentences["start"], lengths)[:, None]
        real = np.flatnonzero(offsets[:, 1] > offsets[:, 0])
        first = np.searchsorted(offsets[real, 1], self.words["start"], side="right").clip(max=len(real) - 1)
        last = np.maximum(np.searchsorted(offsets[real, 0], self.words["end"]) - 1, first)
        return token_ids, np.stack([real[first], real[last] + 1], axis=1)

    def given_offsets(self, offsets: np.ndarray, sentences: np.ndarray, *, ends: bool = False) -> np.ndarray:
        """Offsets inside these sentences, as offsets into the title or text as it was given."""
        fields = 2 * self.sentences["article"][sentences] + (self.sentences["place"][sentences] > 0)
        given = offsets - self.field_starts[fields]
        for number, field in enumerate(self.fields):
            if field.given_starts is not None and field.given_ends is not None:
                own = given[fields == number]
                given[fields == number] = field.given_ends[own - 1] if ends else field.given_starts[own]
        return given

    def words_of(self, article: int, spans: np.ndarray, *, in_title: bool = False) -> np.ndarray:
        """The word ranges of spans of a given field: at least one word each, within one sentence."""
        field = 2 * article + (not in_title)
        if (given := self.fields[field].given_starts) is not None:
            spans = np.searchsorted(given, spans)
        spans = spans + self.field_starts[field]
        own = np.searchsorted(
            self.words["start"], self.field_starts[field] + np.array([0, len(self.fields[field].text)])
        )
        if own[0] == own[1]:
            raise ValueError("mentions are given for a text that has no words")
        first = np.searchsorted(self.words["end"], spans[:, 0], side="right").clip(own[0], own[1] - 1)
        limit = self.sentences["end_word"][self.words["sentence"][first]]
        return np.stack([first, np.searchsorted(self.words["start"], spans[:, 1]).clip(first + 1, limit)], axis=1)


def _pairs(pairs: list[tuple[int, int]]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(pairs), np.int64, 2 * len(pairs)).reshape(-1, 2)
