"""The end-to-end paper's way to pair detected spans with gold ones: by embedding, within each sentence."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jobs.evaluation.corpus import Document, Span
from jobs.research.networks import span_vectors, unit
from jobs.research.sentences import sentence_around


def mapped_spans(
    documents: Sequence[Document], found: Sequence[Sequence[Span]], encoder: str, device: str
) -> list[list[Span]]:
    """Each found span's gold span, or itself if none is left. The closest two go first; none is too far apart."""
    gold = [[(mention.start, mention.end) for mention in document.mentions] for document in documents]
    phrases = [
        d.text[slice(*span)] for d, *sides in zip(documents, found, gold, strict=True) for s in sides for span in s
    ]
    vectors = dict(zip(phrases, unit(span_vectors(phrases, encoder, device)), strict=True))
    return [_in_document(*parts, vectors) for parts in zip(documents, found, gold, strict=True)]


def _in_document(
    document: Document, found: Sequence[Span], gold: Sequence[Span], vectors: dict[str, np.ndarray]
) -> list[Span]:
    gold_in = defaultdict(list)
    for span in gold:
        gold_in[sentence_around(document, *span)[0]].append(span)

    def closeness(pair: tuple[Span, Span]) -> tuple[float, int]:
        first, second = (vectors[document.text[start:end]] for start, end in pair)
        # A word may occur twice in its sentence.
        return round(float(first @ second), 4), -abs(pair[0][0] - pair[1][0])

    candidates = [(span, wanted) for span in found for wanted in gold_in[sentence_around(document, *span)[0]]]
    partners: dict[Span, Span] = {}
    for span, wanted in sorted(candidates, key=closeness, reverse=True):
        if span not in partners and wanted not in partners.values():
            partners[span] = wanted
    return [partners.get(span, span) for span in found]
