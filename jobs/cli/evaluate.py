"""The command that scores the index against labelled corpora."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from indexer.errors import CorefeedError, UsageError
from jobs.cli.common import Device, Format, Model, Ray, Workers, open_index, progress_bar
from jobs.cli.output import print_rows
from jobs.cli.terminal import counted, one_line, say

if TYPE_CHECKING:
    from jobs.evaluation.corpus import Document
    from jobs.research.running import Runner


_MISTAKES_IN_TABLE = 5
_MOST_CASES_NAMED = 8
_AT_ONCE = "all at once"


def _paper_option(metavar: str | None, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="The papers' systems")


def evaluate(
    corpora: Annotated[
        list[Path], typer.Argument(metavar="CORPUS...", help="Labelled JSON Lines, or ECB+ XML as FOLDER[@test].")
    ],
    raw: Annotated[bool, typer.Option("--raw", help="Detect mentions, instead of giving the gold ones.")] = False,
    pool: Annotated[bool, typer.Option("--pool", help="Put all the corpora in one index.")] = False,
    topic: Annotated[list[str] | None, typer.Option(help="Only documents of this topic; repeatable.")] = None,
    order: Annotated[
        Literal["date", "newest", "shuffled"] | None, typer.Option(help="Order of arrival [default: date, if dated]")
    ] = None,
    runs: Annotated[int | None, typer.Option(min=1, help="Orders to average [default: 3 if shuffled, or 1]")] = None,
    recluster: Annotated[bool, typer.Option(help="Also score after reclustering.")] = True,
    without_graph: Annotated[
        bool, typer.Option("--without-graph", "--no-graph", help="Also score reclustering without the graph step.")
    ] = False,
    accurate: Annotated[bool, typer.Option("--accurate", help="Also score `recluster --accurate`.")] = False,
    distractors: Annotated[
        list[Path] | None, typer.Option(metavar="SOURCE", help="Hide the corpus among these articles, undated.")
    ] = None,
    distractor_count: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many [default: all]")] = None,
    mistakes: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="List the worst of each kind [default: 5 in a table]")
    ] = None,
    conll: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write files for the reference scorer.")] = None,
    system: Annotated[
        str | None, _paper_option("NAME", "Run a system of the papers, such as lemma, yao+gae or crf+xgboost.")
    ] = None,
    all_pairs: Annotated[
        bool | None, _paper_option(None, "Score every pair [default: within predicted topics]")
    ] = None,
    cut: Annotated[float | None, _paper_option("P", "The pair model's decision boundary [default: 0.5]")] = None,
    prune: Annotated[list[str] | None, _paper_option("KIND", "single-token, speech or background; repeatable.")] = None,
    map_by_embedding: Annotated[
        bool | None, _paper_option(None, "Pair detected and gold mentions by embedding [default: by overlap]")
    ] = None,
    encoder: Annotated[str | None, _paper_option("NAME", "The encoder for node features and for mapping.")] = None,
    format: Format = "table",
    model: Model = None,
    workers: Workers = None,
    ray: Ray = None,
    device: Device = None,
    # Every command takes it, but no index of the user's is touched.
    db: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Ingest each corpus into a temporary index, without its labels, and score what is stored. Figures are percent."""
    from jobs.evaluation.conll import write_conll
    from jobs.evaluation.mistakes import worst_mistakes
    from jobs.evaluation.report import stage_figures
    from jobs.evaluation.runs import Protocol, run_stages
    from jobs.evaluation.stream import choose_order, sample_distractors

    if distractor_count and not distractors:
        raise UsageError("--distractor-count needs --distractors, the articles to draw from")
    run_paper = _paper_system(
        system,
        {"all_pairs": all_pairs, "cut": cut, "prune": prune, "map_by_embedding": map_by_embedding, "encoder": encoder},
        {
            "order": order,
            "runs": runs,
            "without_graph": without_graph,
            "accurate": accurate,
            "distractors": distractors,
        },
        raw=raw,
        model=model,
        device=device,
    )
    raw = run_paper.detects if run_paper else raw
    pools = _read_pools(corpora, pool, topic or [])
    orders = {name: _AT_ONCE if run_paper else choose_order(documents, order) for name, documents in pools.items()}
    if conll:
        conll.mkdir(parents=True, exist_ok=True)
    listed = _MISTAKES_IN_TABLE * (format == "table") if mistakes is None else mistakes
    protocol = Protocol(
        raw=raw, order=order, runs=runs, recluster=recluster, without_graph=without_graph, accurate=accurate
    )

    rows = []
    for name, documents in pools.items():
        others = sample_distractors(distractors, distractor_count, documents) if distractors else []
        with progress_bar(f"Evaluating {name}", 1) as update:
            if run_paper:
                stages = {stage: [alignment] for stage, alignment in run_paper(documents).items()}
            else:
                stages = run_stages(
                    documents,
                    replace(protocol, distractors=others),
                    lambda path: open_index(path, create=True, workers=workers, ray=ray, device=device, model=model),
                    update,
                )
        setting = {"mentions": "detected" if raw else "gold", "order": orders[name], "documents": len(documents)}
        for stage, alignments in stages.items():
            for singletons in (True, False):
                row = {"corpus": name, "stage": stage, "singletons": singletons, **setting, "distractors": len(others)}
                rows.append(row | stage_figures(documents, alignments, singletons=singletons))
            if listed:
                rows[-2]["mistakes"] = [asdict(mistake) for mistake in worst_mistakes(alignments[0], listed)]
            if conll:
                for number, alignment in enumerate(alignments, 1):
                    write_conll(alignment, conll, f"{name} {stage} {number}")
        if format == "table":
            _print_report(rows[-2 * len(stages) :])
    if format != "table":
        print_rows(rows, format)
    if conll:
        say(f"The files for the reference scorer are in {conll}.")


def _paper_system(
    name: str | None,
    options: dict[str, Any],
    streaming: dict[str, Any],
    *,
    raw: bool,
    model: Path | None,
    device: str | None,
) -> "Runner | None":
    """Options that would have no effect are refused."""
    options = {option: value for option, value in options.items() if value is not None}
    for option in [option for option, value in streaming.items() if value] if name else options:
        raise UsageError(f"--{option.replace('_', '-')} {'does not go with' if name else 'needs'} --system")
    if not name:
        return None
    from jobs.research.systems import System, require_extra

    system = System.named(name)
    if raw and not system.detector:
        raise UsageError(f"--raw needs a system with a detector, such as crf+{system.name}")
    require_extra()
    from jobs.research.running import Runner

    return Runner.of(system, model, device or "auto", **options)


def _read_pools(paths: list[Path], pool: bool, topics: list[str]) -> "dict[str, list[Document]]":
    from jobs.evaluation.corpus import read_corpus

    paths = list(dict.fromkeys(paths))
    names = [f"{path.parent.name}/{path.name.removesuffix('.gz').removesuffix('.jsonl')}".lstrip("/") for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    pools = {name: read_corpus(path) for name, path in zip(names, paths, strict=True)}
    if pool:
        pools = {" + ".join(pools): [document for documents in pools.values() for document in documents]}
    for name, documents in pools.items():
        known = {document.topic for document in documents if document.topic}
        if unknown := set(topics) - known:
            raise UsageError(f"{name} has no topic {min(unknown)!r}; it has {', '.join(sorted(known)[:50]) or 'none'}")
        pools[name] = [document for document in documents if not topics or document.topic in topics]
        if not any(document.mentions for document in pools[name]):
            raise CorefeedError(f"{name} has no event mentions to score against")
    return pools


def _print_report(rows: list[dict[str, Any]]) -> None:
    first, stages = rows[0], [row for row in rows if row["singletons"]]
    among = f" among {first['distractors']:,} others" if first["distractors"] else ""
    arrival = {"date": "oldest first", "newest": "newest first"}.get(first["order"], first["order"])
    facts = f"{first['mentions']} mentions, {arrival}, {counted(len(first['conll_by_run']), 'run')}"
    print(one_line(f"{first['corpus']}: {counted(first['documents'], 'document')}{among}, {facts}"), end="\n\n")
    print_rows([_table_line(row) for row in sorted(rows, key=lambda row: not row["singletons"])])
    print()
    for line in _other_figures(stages):
        print(one_line(line))
    for mistake in stages[-1].get("mistakes", []):
        cost = f"{counted(mistake['pairs'], 'pair')} in {mistake['parts']} parts"
        print(f"\n{mistake['kind'].capitalize()} ({stages[-1]['stage']}): {cost}")
        for example in mistake["examples"]:
            print(f"  {example['mentions']:>3} ×", one_line(f"{example['document']}: {example['sentence']}"))
    print()


def _table_line(row: dict[str, Any]) -> dict[str, Any]:
    metrics = {"MUC": "muc", "B³": "b3", "CEAF-e": "ceaf_e", "LEA": "lea", "CoNLL": "conll"}
    line = {"stage": row["stage"], "singletons": "counted" if row["singletons"] else "left out"}
    line |= {label: round(row[name], 1) for label, name in metrics.items()}
    return line | {"95% interval": _interval(row, "conll")}


def _interval(row: dict[str, Any], name: str) -> str:
    return f"{row[f'{name}_low']:.1f} to {row[f'{name}_high']:.1f}"


def _other_figures(stages: list[dict[str, Any]]) -> list[str]:
    from jobs.evaluation.measures import ATTRIBUTES

    def parts(row: dict[str, Any], name: str) -> str:
        return f"precision {row[f'{name}_precision']:.1f}, recall {row[f'{name}_recall']:.1f}, F1 {row[name]:.1f}"

    first, lines = stages[0], []
    if first["mentions"] == "detected":
        lines.append(f"Mentions: {parts(first, 'mention')} ({_interval(first, 'mention')})")
    for name in (name for name in ATTRIBUTES if f"{name}_accuracy" in first):
        accuracy, majority, f1 = (first[f"{name}_{measure}"] for measure in ("accuracy", "majority", "macro_f1"))
        lines.append(
            f"{name.capitalize()}: accuracy {accuracy:.1f} (commonest label {majority:.1f}), macro F1 {f1:.1f}"
        )
    for row in stages:
        if "cross_language" in row:
            lines.append(
                f"Links across languages, {row['stage']}: {parts(row, 'cross_language')};"
                f" precision among bridged chains {row['cross_language_bridged_precision']:.1f}"
            )
    # Large topics are never wholly right, which says nothing.
    for row in stages if any(row.get("cases_right") for row in stages) else []:
        wrong = f" (not {', '.join(row['cases_wrong'])})" if 0 < len(row["cases_wrong"]) <= _MOST_CASES_NAMED else ""
        lines.append(f"Topics wholly right, {row['stage']}: {row['cases_right']:g} of {row['cases']}{wrong}")
    return lines
