"""Everything that the encoder learns at once, as one loss for each task."""

import numpy as np
import torch
from torch.nn import functional

from indexer.model import heads
from indexer.model.network import Network
from indexer.ragged import spread
from jobs.training.examples import UNLABELLED, Example, Span
from jobs.training.packing import token_outputs
from jobs.training.thesaurus import concepts

WEIGHTS = {
    "tag": 5.0,
    "role": 0.7,
    "arguments": 0.35,
    "tokens": 1.0,
    "sentence": 2.0,
    "phrase": 0.3,
    "event": 0.5,
    "kind": 0.6,
    "concept": 0.3,
    "gathering": 0.7,
}
ATTRIBUTE_WEIGHT = 0.3
_SHARPNESS = 12.0
# A mention with no partner must prefer this cosine to every other mention.
_NO_PARTNER = 0.45


def losses(
    network: Network,
    batch: list[Example],
    meanings: dict[str, np.ndarray],
    phrases: dict[str, np.ndarray],
    prototypes: torch.Tensor,
) -> dict[str, torch.Tensor]:
    tokens = token_outputs(network, [example.token_ids for example in batch])
    token_edges = np.cumsum([0, *(len(example.token_ids) for example in batch)])
    word_edges = np.cumsum([0, *(len(example.tags) for example in batch)])
    ranges = np.concatenate([example.word_tokens + edge for example, edge in zip(batch, token_edges, strict=False)])
    words = means(tokens, *spread(ranges[:, 0], ranges[:, 1]))
    found = {
        "tag": _classified(words[:, heads.TAG], np.concatenate([example.tags for example in batch])),
        "role": _classified(words[:, heads.ROLE], np.concatenate([example.roles for example in batch])),
        **_meaning_losses(tokens[:, heads.MEANING], batch, token_edges, meanings),
    }
    sentences = np.array([number for number, example in enumerate(batch) for _ in example.spans])
    if spans := [span for example in batch for span in example.spans]:
        owners, rows = np.array([(n, word) for n, span in enumerate(spans) for word in span.words]).T
        values = means(words, owners, rows + word_edges[sentences[owners]])
        meant = torch.tensor(np.stack([phrases[span.phrase] for span in spans])).to(tokens)
        found["phrase"] = _unlike(values[:, heads.KIND], meant)
        found |= _concept_losses(values[:, heads.KIND], spans, prototypes)
        found |= _attribute_losses(values, spans, [batch[number].position for number in sentences])
        found |= _argument_losses(values, spans, words, word_edges[sentences], word_edges[sentences + 1])
        found |= _chain_losses(values, spans, [batch[number].teaches_identity for number in sentences])
    return found


def _meaning_losses(
    tokens: torch.Tensor, batch: list[Example], edges: np.ndarray, meanings: dict[str, np.ndarray]
) -> dict[str, torch.Tensor]:
    """Only a part of the sentences has been read by the whole encoder, and only as they were written."""
    read = [
        (meanings[example.text][example.token_sources[kept]], edge + kept)
        for example, edge in zip(batch, edges, strict=False)
        if example.text in meanings and len(kept := np.flatnonzero(example.token_sources >= 0))
    ]
    if not read:
        return {}
    taught = torch.tensor(np.concatenate([states for states, _ in read])).to(tokens)
    own = tokens[torch.tensor(np.concatenate([rows for _, rows in read]))]
    ends = np.cumsum([0, *(len(rows) for _, rows in read)])
    sentences = spread(ends[:-1], ends[1:])
    return {
        "tokens": functional.smooth_l1_loss(own, taught),
        "sentence": _unlike(means(own, *sentences), means(taught, *sentences)),
    }


def _argument_losses(
    values: torch.Tensor, spans: list[Span], words: torch.Tensor, firsts: np.ndarray, ends: np.ndarray
) -> dict[str, torch.Tensor]:
    """`firsts` and `ends` bound each span's sentence in `words`."""
    labelled = np.array([number for number, span in enumerate(spans) if span.arguments], int)
    if not len(labelled):
        return {}
    owners, rows = spread(firsts[labelled], ends[labelled])
    wanted = np.zeros((len(rows), len(heads.ARGUMENTS)), np.float32)
    for start, number in zip(np.searchsorted(owners, np.arange(len(labelled))), labelled, strict=True):
        for role, attached in enumerate(spans[number].arguments or []):
            wanted[start + np.array(attached, int), role] = 1
    triggers = firsts[labelled] + [spans[number].words[0] for number in labelled]
    logits = heads.attachment_logits(values, labelled[owners], words, rows, rows - triggers[owners])
    total = functional.binary_cross_entropy_with_logits(logits, logits.new_tensor(wanted), reduction="sum")
    return {"arguments": total / max(len(labelled), 8)}


def _chain_losses(values: torch.Tensor, spans: list[Span], teaches_identity: list[bool]) -> dict[str, torch.Tensor]:
    chained = [number for number, span in enumerate(spans) if span.chain]
    if len(chained) < 2:
        return {}
    linked = values[torch.tensor(chained)]
    same = _equal([spans[number].chain or "" for number in chained], linked)
    # A word that another chain uses too is no rival: telling look-alikes apart is for other evidence.
    wording = _equal([spans[number].phrase.lower() for number in chained], linked)
    alike = same.float() @ wording.float() > 0
    found = {"kind": _contrast(linked[:, heads.KIND], same, ~(alike | alike.T))}
    taught = torch.tensor([teaches_identity[number] for number in chained], device=values.device)
    if taught.sum() > 1:
        same = same[taught][:, taught]
        found["event"] = _contrast(linked[taught][:, heads.EVENT], same, ~same)
    return found


def means(values: torch.Tensor, owners: np.ndarray, rows: np.ndarray) -> torch.Tensor:
    counts = values.new_tensor(np.bincount(owners))
    sums = values.new_zeros(len(counts), values.shape[1])
    return sums.index_add(0, torch.tensor(owners, device=values.device), values[torch.tensor(rows)]) / counts[:, None]


def _unlike(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return 1 - functional.cosine_similarity(found, wanted).mean()


def _classified(logits: torch.Tensor, labels: np.ndarray) -> torch.Tensor:
    total = functional.cross_entropy(logits, torch.tensor(labels, device=logits.device), reduction="sum")
    # A batch with few labels must not count as much as a full one.
    return total / max((labels != UNLABELLED).sum(), len(labels) / 2)


def _attribute_losses(values: torch.Tensor, spans: list[Span], positions: list[int]) -> dict[str, torch.Tensor]:
    def against_zero(logit: torch.Tensor) -> torch.Tensor:
        return torch.stack([torch.zeros_like(logit), logit], dim=1)

    logits = {
        "future": against_zero(values[:, heads.FUTURE]),
        "uncertain": against_zero(values[:, heads.UNCERTAIN]),
        "separable": against_zero(values[:, heads.SEPARABLE]),
        "main": against_zero(values[:, heads.MAIN][range(len(spans)), positions]),
        "sentiment": values[:, heads.SENTIMENT],
    }
    return {
        name: _classified(logits[name], np.array([span.labels.get(name, UNLABELLED) for span in spans]))
        for name in logits
    }


def _concept_losses(vectors: torch.Tensor, spans: list[Span], prototypes: torch.Tensor) -> dict[str, torch.Tensor]:
    """A phrase of the thesaurus must lie nearest to the prototype of one of its lines, and close to it."""
    lines = np.zeros((len(spans), len(prototypes)), bool)
    for row, span in zip(lines, spans, strict=True):
        row[concepts().get(span.phrase.lower(), []) if span.labels else []] = True
    listed = torch.tensor(lines, device=vectors.device)
    shares = listed.any(1) / len(spans)
    cosines = functional.normalize(vectors) @ functional.normalize(prototypes).T
    own = cosines.masked_fill(~listed, -9)
    missed = (_SHARPNESS * cosines).logsumexp(1) - (_SHARPNESS * own).logsumexp(1)
    return {"concept": missed @ shares, "gathering": (1 - own.amax(1)) @ shares}


def _equal(labels: list[str], like: torch.Tensor) -> torch.Tensor:
    numbers = torch.tensor(np.unique(labels, return_inverse=True)[1], device=like.device)
    return numbers[:, None] == numbers


def _contrast(vectors: torch.Tensor, same: torch.Tensor, rival: torch.Tensor) -> torch.Tensor:
    """Each partner must come before all rivals, which in a batch of one story are the hard ones."""
    vectors = functional.normalize(vectors)
    logits = _SHARPNESS * (vectors @ vectors.T - _NO_PARTNER)
    partners = same & ~torch.eye(len(same), dtype=torch.bool, device=vectors.device)
    rivals = torch.logsumexp(functional.pad(logits.masked_fill(~rival, -1e4), (0, 1)), dim=1)
    counts = partners.sum(1)
    linked = (functional.softplus(rivals[:, None] - logits) * partners).sum(1) / counts.clamp(min=1)
    return (linked + 0.5 * rivals * (counts == 0)).mean()
