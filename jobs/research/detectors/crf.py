"""The end-to-end paper's baseline detector: a conditional random field over words."""

import re
from pathlib import Path
from typing import Any

import pycrfsuite

from indexer.encoding.lexicon import WORD
from indexer.model.bundle import ModelBundle
from jobs.evaluation.corpus import Document, GoldMention
from jobs.research.detectors.detection import Detection, SentenceDetector, labelled_sentences
from jobs.research.lemmas import head_lemma, lemma
from jobs.research.recipe import Recipe, Trained
from jobs.research.sentences import Sentence

_FILE = "plugin-crf.crfsuite"
_OUTSIDE = "O"


class CrfDetector(SentenceDetector):
    def __init__(self, settings: dict[str, Any], bundle: ModelBundle, device: str) -> None:
        # The tagger reads these bytes where they lie, so they must outlive it.
        self._model = bundle.files[_FILE]
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open_inmemory(self._model)

    @staticmethod
    def train(documents: list[Document], recipe: Recipe, work: Path) -> Trained:
        trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.1, "max_iterations": 80}, verbose=False)
        for sentence, mentions in labelled_sentences(documents):
            words = list(WORD.finditer(sentence.text))
            trainer.append(_features(sentence, words), _tags(sentence, words, mentions))
        trainer.train(str(work / _FILE))
        weights = trainer.logparser.last_iteration["active_features"] if trainer.logparser.iterations else 0
        return Trained({}, {_FILE: (work / _FILE).read_bytes()}, weights)

    def detect(self, sentences: list[Sentence]) -> list[list[Detection]]:
        return [self._in_sentence(sentence) for sentence in sentences]

    def _in_sentence(self, sentence: Sentence) -> list[Detection]:
        words = list(WORD.finditer(sentence.text))
        runs: list[tuple[str, list[re.Match[str]]]] = []
        previous = _OUTSIDE
        for word, tag in zip(words, self._tagger.tag(_features(sentence, words)), strict=True):
            if tag != _OUTSIDE:
                if tag.startswith("B") or previous == _OUTSIDE:
                    runs.append((tag[2:], []))
                runs[-1][1].append(word)
            previous = tag
        found = []
        for prominence, run in runs:
            start, end = run[0].start(), run[-1].end()
            head = head_lemma(sentence.text[start:end], sentence.lang)
            found.append(Detection(sentence.start + start, sentence.start + end, prominence, head, len(run)))
        return found


def _features(sentence: Sentence, words: list[re.Match[str]]) -> list[list[str]]:
    lower = ["^", "^", *(word[0].lower() for word in words), "$", "$"]
    features = []
    for at, word in enumerate(words, 2):
        own = lower[at]
        shape = "digit" if own[0].isdigit() else "capital" if word[0][0].isupper() else "plain"
        features.append(
            [
                "bias",
                f"lemma={lemma(own, sentence.lang)}",
                f"inflected={lemma(own, sentence.lang) != own}",
                f"shape={shape}",
                f"sentence={min(max(sentence.place, 1), 4)}",
                f"prefix={own[:2]}",
                f"stem={own[:5]}",
                *(f"suffix={own[-length:]}" for length in (1, 2, 3, 4)),
                *(f"word{step:+}={lower[at + step]}" for step in range(-2, 3)),
                *(f"suffix{step:+}={lower[at + step][-2:]}" for step in (-1, 1)),
            ]
        )
    return features


def _tags(sentence: Sentence, words: list[re.Match[str]], mentions: list[tuple[GoldMention, str]]) -> list[str]:
    tags = [_OUTSIDE] * len(words)
    for mention, prominence in mentions:
        # Of a mention with gaps, only the first piece.
        start, end = (edge - sentence.start for edge in (mention.parts or [(mention.start, mention.end)])[0])
        inside = [at for at, word in enumerate(words) if word.start() < end and start < word.end()]
        for at in inside:
            tags[at] = f"{'B' if at == inside[0] else 'I'}-{prominence}"
    return tags
