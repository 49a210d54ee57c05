"""Whether this process has a GPU that works."""

import logging
import shutil

from indexer.errors import UsageError
from storage.errors import first_line


def gpu_fault() -> str | None:
    """Why the card cannot be used, if so. A card that is too old for this torch is listed, and fails only at work."""
    import torch

    try:
        ones = torch.ones(8, 8, dtype=torch.float16, device="cuda")
        return None if (ones @ ones).sum().item() == 8**3 else "it computes wrong results"
    except Exception as error:  # a build without CUDA raises AssertionError
        return first_line(error)


def local_device(asked: str) -> str:
    # Without the driver's tool there is no GPU, and no need to wait for torch to say so.
    if asked == "cpu" or (asked == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    if not (fault := gpu_fault()):
        return "cuda"
    if asked == "cuda":
        raise UsageError(
            f"The device cuda was asked for, but torch finds no GPU that works ({fault}). Use --device cpu."
        )
    logging.getLogger(__name__).info("Using CPUs, because torch cannot use the GPU (%s).", fault)
    return "cpu"
