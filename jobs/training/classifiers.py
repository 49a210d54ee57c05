"""Fit the small classifiers."""

from dataclasses import asdict

import numpy as np
import torch
from torch.nn import functional

from indexer.model.perceptron import Perceptron

_MEMBERS = 4
_BATCH = 1024
_NOISE_ROWS = 4096  # drawn once, since drawing costs as much as a step
_ADAPTING_STEPS = 200


def fit(
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    *,
    width: int = 24,
    steps: int = 2000,
    decay: float = 0.25,
    noise: float = 0.0,
) -> Perceptron:
    """Several networks trained side by side on the log loss, then folded into one that averages their log-odds.

    `noise` is added to the standardised inputs, so that no pair of happenings is known by its exact figures.
    """
    # A small set needs fewer steps, and would only be learned by heart in more.
    steps = min(steps, 200 + len(inputs) // 20)
    random = torch.Generator().manual_seed(0)
    count, units = inputs.shape[1], _MEMBERS * width
    centre, scale = inputs.mean(axis=0), inputs.std(axis=0) + 0.05
    standard, wanted = torch.tensor((inputs - centre) / scale), torch.tensor(targets, dtype=torch.float32)
    unit_signs = 1.0 - 2 * (torch.arange(units) % 2)
    hidden = torch.randn(count, units, generator=random) * 0.5 / count**0.5
    output = unit_signs * torch.rand(units, generator=random) / width**0.5
    hidden_bias, direct, bias = torch.zeros(units), torch.zeros(count), torch.zeros(1)
    parameters = [part.requires_grad_() for part in (hidden, output, direct, hidden_bias, bias)]
    groups = [{"params": parameters[:3], "weight_decay": decay}, {"params": parameters[3:], "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.015, total_steps=steps)
    blur = noise * torch.randn(_NOISE_ROWS + _BATCH, count, generator=random)
    for step, rows in enumerate(_drawn(weights, steps)):
        batch = standard[rows].add_(blur[step % _NOISE_ROWS :][:_BATCH])
        activity = torch.addmm(hidden_bias, batch, hidden).relu() * output
        logits = activity.view(_BATCH, _MEMBERS, width).sum(2) + (batch @ direct + bias)[:, None]
        optimizer.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, wanted[rows, None].expand_as(logits)).backward()
        optimizer.step()
        schedule.step()
        with torch.no_grad():
            output.mul_(output * unit_signs >= 0)
    parts = (hidden, hidden_bias, output / _MEMBERS, direct, bias)
    return Perceptron(centre, scale, *(part.detach().numpy() for part in parts))


def adapted(model: Perceptron, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Perceptron:
    """The model after a short, gentle training on these examples."""
    parts = {name: torch.tensor(value) for name, value in asdict(model).items()}
    learned = [parts[name].requires_grad_() for name in ("hidden", "hidden_bias", "output", "direct", "bias")]
    optimizer = torch.optim.Adam(learned, lr=1e-3)
    standard, wanted = torch.tensor((inputs - model.centre) / model.scale), torch.tensor(targets, dtype=torch.float32)
    for rows in _drawn(weights, _ADAPTING_STEPS):
        hidden = torch.addmm(parts["hidden_bias"], standard[rows], parts["hidden"]).relu()
        logits = hidden @ parts["output"] + standard[rows] @ parts["direct"] + parts["bias"]
        optimizer.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, wanted[rows]).backward()
        optimizer.step()
    return Perceptron(**{name: part.detach().numpy() for name, part in parts.items()})


def _drawn(weights: np.ndarray, steps: int) -> torch.Tensor:
    chances = weights / weights.sum(dtype=np.float64)
    return torch.tensor(np.random.default_rng(0).choice(len(weights), (steps, _BATCH), p=chances))
