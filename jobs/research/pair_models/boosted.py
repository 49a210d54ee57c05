"""The end-to-end paper's feature baseline: XGBoost on lexical, time, place and participant matches.

The paper reads arguments, realis and sentiment from its corpus. Raw text has none, so the product's encoder supplies
them here, with the phrase vectors.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import xgboost
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from indexer.batches import Draft
from indexer.encoding import lexicon
from indexer.encoding.features import VECTORS, unpack
from indexer.engine.worker import Worker
from indexer.model.bundle import ModelBundle
from indexer.plugins import Passage
from jobs.evaluation.corpus import Document
from jobs.research.lemmas import head_lemma, languages_of, lemma
from jobs.research.pairs import training_pairs
from jobs.research.recipe import Recipe, Trained
from jobs.research.sentences import narrowed, passages_of

_FILE = "plugin-xgboost.ubj"
_ROUNDS = 200
_SENTENCES_AT_ONCE = 256
_PAIRS_AT_ONCE = 100_000
# Each is a bag of tokens for each mention. A feature is the cosine of two bags, and missing if either is empty.
_BAGS = (
    *("phrase", "lemma", "letters", "window", "sentence", "article"),
    *("time", "place", "participant", "realis", "sentiment"),
)


class BoostedTrees:
    def __init__(self, settings: dict[str, Any], bundle: ModelBundle, device: str) -> None:
        self._trees = xgboost.Booster(model_file=bytearray(bundle.files[_FILE]))
        self._worker, self._languages = Worker(bundle, device), settings["languages"]

    @staticmethod
    def train(documents: list[Document], recipe: Recipe, work: Path) -> Trained:
        a, b, same = training_pairs(documents)
        languages = languages_of(documents)
        described = _Described(passages_of(documents), Worker(ModelBundle.default(), recipe.device), languages)
        examples = xgboost.DMatrix(
            described.features(a[: recipe.examples], b[: recipe.examples]), same[: recipe.examples]
        )
        trees = xgboost.train({"objective": "binary:logistic", "max_depth": 4, "eta": 0.08}, examples, _ROUNDS)
        nodes = sum(tree.count("\n") for tree in trees.get_dump())
        return Trained({"languages": languages}, {_FILE: bytes(trees.save_raw())}, nodes)

    def score(self, passages: list[Passage], a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self._trees.inplace_predict(_Described(passages, self._worker, self._languages).features(a, b))


class _Described:
    def __init__(self, passages: list[Passage], worker: Worker, languages: list[str]) -> None:
        tokens = [_lexical_bags(passage, languages) for passage in passages]
        self._vectors = _read_arguments(passages, tokens, worker, languages[0] if len(languages) == 1 else None)
        hasher = FeatureHasher(alternate_sign=False)
        self._bags = [sparse.csr_array(normalize(hasher.transform(bags[name] for bags in tokens))) for name in _BAGS]

    def features(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        features = np.empty((len(a), len(_BAGS) + 1), np.float32)
        for start in range(0, len(a), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            first, second = a[part], b[part]
            for column, bag in enumerate(self._bags):
                filled = np.diff(bag.indptr) > 0
                cosines = (bag[first] * bag[second]).sum(axis=1)
                features[part, column] = np.where(filled[first] & filled[second], cosines, np.nan)
            features[part, -1] = np.einsum("ij,ij->i", self._vectors[first], self._vectors[second])
        return features


def _lexical_bags(passage: Passage, languages: list[str]) -> dict[str, dict[str, float]]:
    def by_rarity(text: str) -> dict[str, float]:
        words = lexicon.WORD.findall(text)
        return {lemma(word, *languages): min(lexicon.facts(word, lang)[1] for lang in languages) for word in words}

    def is_time(word: str) -> bool:
        return any(lexicon.facts(word, lang)[2] & lexicon.TIME_WORD for lang in languages)

    padded = f" {passage.phrase.lower()} "
    return defaultdict(
        dict,
        phrase={padded: 1},
        lemma={head_lemma(passage.phrase, *languages): 1},
        letters={padded[at : at + 3]: 1 for at in range(len(padded) - 2)},
        window=by_rarity(narrowed(passage, 4).sentence),
        sentence=by_rarity(passage.sentence),
        article={str(passage.article_id): 1},
        time={word.lower(): 1 for word in lexicon.WORD.findall(passage.sentence) if is_time(word)},
    )


def _read_arguments(
    passages: list[Passage], tokens: list[dict[str, dict[str, float]]], worker: Worker, lang: str | None
) -> np.ndarray:
    """Add what the encoder finds to each mention's bags, and return the phrase vectors."""
    rows_in: dict[str, list[int]] = defaultdict(list)
    for row in sorted(range(len(passages)), key=lambda row: passages[row][1:]):
        if lexicon.WORD.search(passages[row].phrase):
            rows_in[passages[row].sentence].append(row)
    sentences = list(rows_in)
    vectors: dict[int, np.ndarray] = {}
    for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
        drafts = [
            Draft(number, "", sentence, lang, spans=[passages[row][2:] for row in rows_in[sentence]])
            for number, sentence in enumerate(sentences[start : start + _SENTENCES_AT_ONCE], start)
        ]
        encoded = worker.encode(drafts)
        phrases = unpack(encoded.features.mentions["vectors"][:, VECTORS.index("kind")])
        for mention, vector in zip(encoded.mentions.to_pylist(), phrases, strict=True):
            row = rows_in[sentences[mention["article_id"]]][mention["ordinal"]]
            vectors[row] = vector
            tokens[row] |= {name: {mention[name]: 1} for name in ("realis", "sentiment")}
        for argument in encoded.arguments.to_pylist():
            sentence = sentences[argument["article_id"]]
            words = lexicon.WORD.findall(sentence[argument["start_char"] : argument["end_char"]].lower())
            tokens[rows_in[sentence][argument["ordinal"]]][argument["role"]] |= dict.fromkeys(words, 1)
    nothing = np.zeros_like(next(iter(vectors.values()), np.zeros(1)))
    return np.array([vectors.get(row, nothing) for row in range(len(passages))])
