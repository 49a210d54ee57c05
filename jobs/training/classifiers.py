"""Fit the small classifiers."""

import numpy as np
import torch
from torch.nn import functional

from indexer.model.perceptron import Perceptron

_MEMBERS = 4
_BATCH = 1024


def fit(
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    *,
    width: int = 32,
    steps: int = 2500,
    decay: float = 0.15,
) -> Perceptron:
    """Several networks trained side by side on the log loss, then folded into one that averages their log-odds."""
    random = torch.Generator().manual_seed(0)
    centre, scale = inputs.mean(axis=0), inputs.std(axis=0) + 0.05
    standard, wanted = torch.tensor((inputs - centre) / scale), torch.tensor(targets, dtype=torch.float32)
    hidden = torch.randn(inputs.shape[1], _MEMBERS * width, generator=random) * 0.5 / inputs.shape[1] ** 0.5
    output = torch.randn(_MEMBERS * width, generator=random) / width**0.5
    hidden_bias, direct, bias = torch.zeros(_MEMBERS * width), torch.zeros(inputs.shape[1]), torch.zeros(1)
    parameters = [part.requires_grad_() for part in (hidden, output, direct, hidden_bias, bias)]
    groups = [{"params": parameters[:3], "weight_decay": decay}, {"params": parameters[3:], "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    drawn = np.random.default_rng(0).choice(len(inputs), (steps, _BATCH), p=weights / weights.sum(dtype=np.float64))
    for rows in torch.tensor(drawn):
        batch = standard[rows]
        units = torch.addmm(hidden_bias, batch, hidden).relu() * output
        logits = units.view(_BATCH, _MEMBERS, width).sum(2) + (batch @ direct + bias)[:, None]
        optimizer.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, wanted[rows, None].expand_as(logits)).backward()
        optimizer.step()
        schedule.step()
    parts = (hidden, hidden_bias, output / _MEMBERS, direct, bias)
    return Perceptron(centre, scale, *(part.detach().numpy() for part in parts))
