"""Key and response files for the CoNLL-2012 reference scorer."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from jobs.evaluation.alignment import Alignment
from jobs.evaluation.metrics import ABSENT


def write_conll(alignment: Alignment, folder: Path, name: str) -> None:
    """Write NAME.key.conll and NAME.response.conll, and the same two as NAME-no-singletons.

    That scorer knows only chains within a document, so the corpus is one document, with a line for each mention.
    """
    stem = re.sub(r"[^\w.+]+", "-", name).strip("-")
    for suffix, smallest in (("", 1), ("-no-singletons", 2)):
        for side, labels in (("key", alignment.key), ("response", alignment.response)):
            path = folder / f"{stem}{suffix}.{side}.conll"
            path.write_text(_conll_text(alignment, labels, smallest), encoding="utf-8")


def _conll_text(alignment: Alignment, labels: np.ndarray, smallest: int) -> str:
    sizes = Counter(labels.tolist())
    lines = ["#begin document (corpus); part 000"]
    for number, (pair, label) in enumerate(zip(alignment.pairings, labels.tolist(), strict=True)):
        span = pair.gold or pair.found
        phrase = pair.document.text[span.start : span.end] if span else ""
        chain = f"({label})" if label != ABSENT and sizes[label] >= smallest else "-"
        lines.append("\t".join([_one_word(pair.document.id), "0", str(number), _one_word(phrase), chain]))
    return "\n".join([*lines, "", "#end document", ""])


def _one_word(text: str) -> str:
    # The scorer splits columns at any white space, and passes over lines that open with #.
    return "_".join(text.replace("#", " ").split()) or "_"
