"""Everything that the encoder learns at once, as one loss for each task."""

import numpy as np
import torch
from torch.nn import functional

from indexer.encoding.layout import spread
from indexer.model import heads
from indexer.model.network import Network
from indexer.model.padding import padded_groups
from jobs.training.examples import UNLABELLED, Example, Span
from jobs.training.thesaurus import concepts

WEIGHTS = {
    "tag": 2.0,
    "role": 0.7,
    "tokens": 1.0,
    "sentence": 2.0,
    "phrase": 0.7,
    "event": 0.8,
    "synonym": 0.2,
    "concept": 0.8,
}
ATTRIBUTE_WEIGHT = 0.25
_SHARPNESS = 12.0
# A mention with no partner must prefer this cosine to every other mention.
_NO_PARTNER = 0.45


def losses(
    network: Network,
    batch: list[Example],
    meanings: dict[str, torch.Tensor],
    phrases: dict[str, torch.Tensor],
    prototypes: torch.Tensor,
) -> dict[str, torch.Tensor]:
    outputs = token_outputs(network, [example.token_ids for example in batch])
    tokens = torch.cat(outputs)
    token_edges = np.cumsum([0, *map(len, outputs)])
    word_edges = np.cumsum([0, *(len(example.tags) for example in batch)])
    ranges = np.concatenate([example.word_tokens + edge for example, edge in zip(batch, token_edges, strict=False)])
    words = means(tokens, *spread(ranges[:, 0], ranges[:, 1]))
    taught = torch.cat([meanings[example.text] for example in batch]).to(tokens.device)
    sentences = spread(token_edges[:-1], token_edges[1:])
    found = {
        "tag": _classified(words[:, heads.TAG], np.concatenate([example.tags for example in batch])),
        "role": _classified(words[:, heads.ROLE], np.concatenate([example.roles for example in batch])),
        "tokens": functional.smooth_l1_loss(tokens[:, heads.MEANING], taught),
        "sentence": _unlike(means(tokens[:, heads.MEANING], *sentences), means(taught, *sentences)),
    }
    placed = [(span, edge, e.position) for e, edge in zip(batch, word_edges, strict=False) for span in e.spans]
    if placed:
        spans = [span for span, _, _ in placed]
        owners, rows = np.array([(n, edge + w) for n, (span, edge, _) in enumerate(placed) for w in span.words]).T
        values = means(words, owners, rows)
        meant = torch.stack([phrases[span.phrase].mean(0) for span in spans]).to(tokens.device)
        found["phrase"] = _unlike(values[:, heads.PHRASE], meant)
        found["concept"] = _concept_loss(values[:, heads.PHRASE], spans, prototypes)
        found |= _attribute_losses(values, spans, [position for _, _, position in placed])
        if len(chained := [n for n, span in enumerate(spans) if span.chain]) > 1:
            chains = np.array([spans[n].chain for n in chained])
            found["event"] = _contrast(values[chained, heads.EVENT], chains, with_singletons=True)
            found["synonym"] = _contrast(values[chained, heads.PHRASE], chains, with_singletons=False)
    return found


def token_outputs(network: Network, sequences: list[np.ndarray]) -> list[torch.Tensor]:
    outputs = {}
    for numbers, token_ids, mask in padded_groups(sequences, 512):
        embedded = network.embed(torch.tensor(token_ids))
        for number, row in zip(numbers, network(embedded, torch.tensor(mask, device=embedded.device)), strict=True):
            outputs[number] = row[: len(sequences[number])]
    return [outputs[number] for number in range(len(sequences))]


def means(values: torch.Tensor, owners: np.ndarray, rows: np.ndarray) -> torch.Tensor:
    counts = values.new_tensor(np.bincount(owners))
    sums = values.new_zeros(len(counts), values.shape[1])
    return sums.index_add(0, torch.tensor(owners, device=values.device), values[rows]) / counts[:, None]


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
        "empty": against_zero(values[:, heads.EMPTY]),
        "uncertain": against_zero(values[:, heads.UNCERTAIN]),
        "separable": against_zero(values[:, heads.SEPARABLE]),
        "main": against_zero(values[:, heads.MAIN][range(len(spans)), positions]),
        "sentiment": values[:, heads.SENTIMENT],
    }
    return {
        name: _classified(logits[name], np.array([span.labels.get(name, UNLABELLED) for span in spans]))
        for name in logits
    }


def _concept_loss(vectors: torch.Tensor, spans: list[Span], prototypes: torch.Tensor) -> torch.Tensor:
    """A phrase of the thesaurus must lie nearest to the prototype of one of its lines."""
    listed = torch.zeros(len(spans), len(prototypes), dtype=torch.bool)
    for row, span in zip(listed, spans, strict=True):
        row[concepts().get(span.phrase.lower(), []) if span.labels else []] = True
    listed = listed.to(vectors.device)
    logits = _SHARPNESS * functional.normalize(vectors) @ functional.normalize(prototypes).T
    missed = logits.logsumexp(1) - logits.masked_fill(~listed, -1e4).logsumexp(1)
    return missed[listed.any(1)].sum() / len(spans)


def _contrast(vectors: torch.Tensor, chains: np.ndarray, *, with_singletons: bool) -> torch.Tensor:
    """Each partner must come before all non-partners, which in a batch of one story are the hard ones."""
    vectors = functional.normalize(vectors)
    logits = _SHARPNESS * (vectors @ vectors.T - _NO_PARTNER)
    same = torch.tensor(chains[:, None] == chains, device=vectors.device)
    partners = same & ~torch.eye(len(chains), dtype=torch.bool, device=vectors.device)
    rivals = torch.logsumexp(functional.pad(logits.masked_fill(same, -1e4), (0, 1)), dim=1)
    counts = partners.sum(1)
    linked = (functional.softplus(rivals[:, None] - logits) * partners).sum(1) / counts.clamp(min=1)
    return (linked + 0.5 * with_singletons * rivals * (counts == 0)).mean()
