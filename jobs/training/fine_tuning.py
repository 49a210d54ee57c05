"""The training loop that the encoder and the cross-encoder share."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch

from indexer.model.network import Network, TokenAdapter

Batch = TypeVar("Batch")
log = logging.getLogger(__name__)


def fine_tune(
    network: Network,
    epochs: Sequence[Sequence[Batch]],
    losses: Callable[[Batch], dict[str, torch.Tensor]],
    checkpoint: Path,
    learning_rate: float,
    *aids: torch.nn.Module,
) -> None:
    """Train on each epoch's batches, going on from `checkpoint` if there is one. `aids` are trained too."""
    fresh = torch.nn.ModuleList(
        [network.heads, *(part for part in network.children() if isinstance(part, TokenAdapter)), *aids]
    )
    optimizer = torch.optim.AdamW(
        [{"params": network.body.parameters()}, {"params": fresh.parameters(), "lr": min(10 * learning_rate, 3e-3)}],
        lr=learning_rate,
        fused=True,
    )
    steps = sum(map(len, epochs))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * steps), 1 - step / steps)
    )
    parts = {"network": network, "fresh": fresh, "optimizer": optimizer, "schedule": schedule}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["epochs"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])  # type: ignore[attr-defined]
    network.train()
    if not next(network.parameters()).is_cuda:
        # On a CPU, the fused attention and the drawing of its dropout each take a quarter of the time.
        network.body.set_attn_implementation("eager")
        for name, module in network.named_modules():
            if name.endswith("attention.self.dropout"):
                module.p = 0
    for epoch in range(done, len(epochs)):
        torch.manual_seed(epoch)
        totals: dict[str, torch.Tensor] = {}
        for batch in epochs[epoch]:
            found = losses(batch)
            torch.stack(list(found.values())).sum().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            totals |= {name: totals.get(name, 0) + loss.detach() for name, loss in found.items()}
        means = ", ".join(f"{name} {total / len(epochs[epoch]):.3f}" for name, total in totals.items())
        log.info("Epoch %d of %d: %s", epoch + 1, len(epochs), means)
        state = {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
        torch.save({"epochs": epoch + 1, **state}, checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
    network.eval()
