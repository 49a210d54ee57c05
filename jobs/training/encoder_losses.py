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
    "phrase": 0.4,
    "event": 0.8,
    "synonym": 0.3,
    "concept": 0.6,
    "gathering": 1.5,
}
ATTRIBUTE_WEIGHT = 0.25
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
    taught = torch.tensor(np.concatenate([meanings[e.text][e.token_sources] for e in batch])).to(tokens)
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
        meant = torch.tensor(np.stack([phrases[span.phrase] for span in spans])).to(tokens)
        found["phrase"] = _unlike(values[:, heads.PHRASE], meant)
        found |= _concept_losses(values[:, heads.PHRASE], spans, prototypes)
        found |= _attribute_losses(values, spans, [position for _, _, position in placed])
        if len(chained := [n for n, span in enumerate(spans) if span.chain]) > 1:
            linked = values[torch.tensor(chained)]
            same, near = (_equal([getattr(spans[n], name) for n in chained], linked) for name in ("chain", "story"))
            found["event"] = _contrast(linked[:, heads.EVENT], same, ~same)
            # The same word in another story is no rival: telling stories apart is for other evidence.
            found["synonym"] = _contrast(linked[:, heads.PHRASE], same, ~same & near)
    return found


def token_outputs(network: Network, sequences: list[np.ndarray]) -> torch.Tensor:
    """A row for each token of the sequences laid end to end."""
    outputs, rows, done = [], {}, 0
    for numbers, token_ids, mask in padded_groups(sequences, 8192 if network.table.is_cuda else 512):
        outputs.append(padded_outputs(network, torch.tensor(token_ids), torch.tensor(mask)).flatten(0, 1))
        for place, number in enumerate(numbers):
            rows[number] = done + place * mask.shape[1] + np.arange(len(sequences[number]))
        done += mask.size
    return torch.cat(outputs)[torch.tensor(np.concatenate([rows[number] for number in range(len(sequences))]))]


def padded_outputs(network: Network, token_ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cuda", torch.bfloat16, enabled=network.table.is_cuda):
        return network(network.embed(token_ids), mask.to(network.table.device)).float()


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
