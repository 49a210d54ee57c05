"""How much of the papers' work a run does."""

from dataclasses import dataclass, field, replace

from jobs.research.recipe import Recipe

_ENGLISH = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True, kw_only=True)
class Size:
    name: str
    # A cross-encoder is trained on each. The first serves the other English systems, and the last serves Dutch.
    encoders: tuple[str, ...]
    layers: int | None = None
    # For each system, the fields of `Recipe` that differ from the papers'.
    shortened: dict[str, dict[str, float]] = field(default_factory=dict)
    documents: int | None = None
    news_articles: int | None = None
    graph_epochs: int = 300
    ablation_points: int = 10

    def recipe(self, system: str, encoder: str, device: str) -> Recipe:
        recipe = Recipe(encoder=encoder, layers=self.layers, device=device)
        return replace(recipe, **self.shortened.get(system, {}))  # type: ignore[arg-type]


_TINY = {"epochs": 1, "examples": 96, "batch": 32, "learning_rate": 3e-4}
QUICK = Size(
    name="quick",
    encoders=(_ENGLISH,),
    layers=1,
    shortened=dict.fromkeys(("cross-encoder", "yao", "clauses", "adapted-encoder"), _TINY),
    documents=10,
    news_articles=5,
    graph_epochs=10,
    ablation_points=2,
)
SHORT = Size(
    name="short",
    encoders=(_ENGLISH, _MULTILINGUAL),
    layers=2,
    shortened={
        "cross-encoder": {"epochs": 1, "examples": 24_000, "learning_rate": 2e-4},
        "yao": {"epochs": 2, "batch": 40, "context": 3, "learning_rate": 2e-4},
        "clauses": {"epochs": 2, "examples": 2000, "batch": 32, "learning_rate": 2e-4},
        "adapted-encoder": {"epochs": 1, "examples": 640, "batch": 16, "learning_rate": 1e-4},
        "xgboost": {"examples": 80_000},
    },
    news_articles=300,
    ablation_points=4,
)
FULL = Size(
    name="full",
    encoders=("google-bert/bert-base-cased", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"),
    shortened={"adapted-encoder": {"epochs": 4, "learning_rate": 1e-4}},
)
