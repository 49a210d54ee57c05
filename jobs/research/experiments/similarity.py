"""The end-to-end paper's Figures 3 and 4: does the cross-encoder decide by how alike two phrases are?"""

import numpy as np

from jobs.research.experiments.output import Plot, Result
from jobs.research.experiments.study import Entrant, Study, percent
from jobs.research.networks import unit


def lexical_similarity(study: Study) -> Result:
    """Span vectors of the last encoder take the place of the paper's word2vec."""
    chains, rows = study.chains("test"), []
    vectors = unit(study.nodes(Entrant("cross-encoder", study.size.encoders[-1]), "test"))
    for entrant in (Entrant("cross-encoder", study.size.encoders[0]), Entrant("xgboost")):
        links = study.links(entrant, "test")
        tenths = ((vectors @ vectors.T)[links.a, links.b] * 10).astype(int).clip(0, 9)
        same = chains[links.a] == chains[links.b]
        right = (links.scores > study.tuned_cut(entrant)) == same
        for tenth in np.unique(tenths).tolist():
            inside = tenths == tenth
            groups = {"all pairs": inside, "coreferent pairs": inside & same, "other pairs": inside & ~same}
            rows.append(
                {"pair model": entrant.system, "cosine of the phrases": round(tenth / 10 + 0.05, 2)}
                | {"pairs": int(inside.sum()), "coreferent": int((inside & same).sum())}
                | {name: percent(right[group].mean()) if group.any() else None for name, group in groups.items()}
            )
    plot = Plot("pair model", "cosine of the phrases", list(groups) if rows else [], "classified correctly (%)")
    return Result("Pair accuracy by the similarity of the two phrases: ECB+ test", rows, plot if rows else None)
