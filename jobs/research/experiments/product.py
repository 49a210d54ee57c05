"""The product on the same documents, through a real index, as `corefeed evaluate` runs it."""

from functools import partial

import numpy as np
import safetensors.numpy

from indexer.index import Index
from indexer.model.bundle import ENCODER, LINKER
from jobs.evaluation.runs import Protocol, run_stages
from jobs.research.experiments.output import Result, Row
from jobs.research.experiments.study import Entrant, Study, cost_columns, figures
from jobs.research.systems import PRODUCT


def product(study: Study) -> Result:
    files = [study.product.files[name] for name in (ENCODER, LINKER)]
    parameters = sum(tensor.size for file in files for tensor in safetensors.numpy.load(file).values())
    costs = cost_columns(parameters, study.product.settings.get("training_seconds"), sum(map(len, files)))
    rows = []
    for split, corpus in (("test", "ECB+"), ("dutch test", "Dutch MEANTIME")):
        for raw in (False, True):
            key = ("product", study.key(Entrant(PRODUCT), split), raw, study.size.name)
            setting = {"corpus": corpus, "mentions": "detected" if raw else "gold"}
            rows += [setting | row | costs for row in study.value(key, partial(_stages, study, split, raw))]
    return Result(f"The product, with the model {study.product.name}", rows)


def _stages(study: Study, split: str, raw: bool) -> list[Row]:
    protocol = Protocol(raw=raw, without_graph=not raw, runs=1 if study.size.documents else None)
    open_index = partial(Index, model=study.product_folder, device=study.device, workers=0)
    rows = []
    for stage, alignments in run_stages(study.documents(split), protocol, open_index).items():
        runs = [figures(alignment.key, alignment.response) for alignment in alignments]
        rows.append(
            {"stage": stage} | {name: round(float(np.mean([run[name] for run in runs])), 1) for name in runs[0]}
        )
    return rows
