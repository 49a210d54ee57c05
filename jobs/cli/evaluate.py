"""The command that scores the index against labelled corpora and streams."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from indexer.errors import CorefeedError, UsageError
from jobs.cli.common import Device, Format, Model, Ray, Workers, open_index, progress_bar
from jobs.cli.output import print_rows
from jobs.cli.score_reports import print_corpus_report, print_stream_report
from jobs.cli.terminal import say

if TYPE_CHECKING:
    from indexer.index import Index
    from jobs.evaluation.corpus import Document
    from jobs.evaluation.runs import Protocol
    from jobs.research.running import Runner


_MISTAKES_IN_TABLE = 5
_AT_ONCE = "all at once"


def _paper_option(metavar: str | None, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="The papers' systems")


def evaluate(
    corpora: Annotated[
        list[Path],
        typer.Argument(
            metavar="CORPUS...", help="A labelled corpus or stream as JSON Lines, or ECB+ XML as FOLDER[@test]."
        ),
    ],
    news: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Holds a stream's news file [default: beside the labels]")
    ] = None,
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
    from jobs.evaluation.labelled_stream import is_labelled_stream
    from jobs.evaluation.mistakes import worst_mistakes
    from jobs.evaluation.report import stage_figures
    from jobs.evaluation.runs import Protocol, run_stages
    from jobs.evaluation.stream import choose_order, sample_distractors

    if distractor_count and not distractors:
        raise UsageError("--distractor-count needs --distractors, the articles to draw from")
    listed = _MISTAKES_IN_TABLE * (format == "table") if mistakes is None else mistakes
    opener = partial(open_index, create=True, keep="all", workers=workers, ray=ray, device=device, model=model)
    protocol = Protocol(
        raw=raw, order=order, runs=runs, recluster=recluster, without_graph=without_graph, accurate=accurate
    )
    paper = {
        "all_pairs": all_pairs,
        "cut": cut,
        "prune": prune,
        "map_by_embedding": map_by_embedding,
        "encoder": encoder,
    }
    if any(map(is_labelled_stream, corpora)):
        arrangement = {"pool": pool, "topic": topic, "order": order, "runs": runs, "distractors": distractors}
        _refuse(arrangement | {"conll": conll, "system": system} | paper, "does not go with a labelled stream")
        _evaluate_streams(corpora, news, protocol, listed, opener, format)
        return
    _refuse({"news": news}, "needs a labelled stream, whose first line names its news file")
    run_paper = _paper_system(
        system,
        paper,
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

    rows = []
    for name, documents in pools.items():
        others = sample_distractors(distractors, distractor_count, documents) if distractors else []
        with progress_bar(f"Evaluating {name}", 1) as update:
            if run_paper:
                stages = {stage: [alignment] for stage, alignment in run_paper(documents).items()}
            else:
                stages = run_stages(documents, replace(protocol, distractors=others), opener, update)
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
            print_corpus_report(rows[-2 * len(stages) :])
    if format != "table":
        print_rows(rows, format)
    if conll:
        say(f"The files for the reference scorer are in {conll}.")


def _evaluate_streams(
    paths: list[Path],
    news: Path | None,
    protocol: "Protocol",
    listed: int,
    opener: "Callable[[Path], Index]",
    format: str,
) -> None:
    from jobs.evaluation.labelled_stream import is_labelled_stream, read_stream
    from jobs.evaluation.stream_runs import stream_figures
    from jobs.evaluation.stream_scores import FEWEST_WORDS, event_scores, gold_event

    streams = {}
    for name, path in _named(paths).items():
        if path.exists() and not is_labelled_stream(path):
            raise UsageError(f"{path} is no labelled stream; score streams and corpora in separate runs")
        streams[name] = read_stream([path], news)
        gold = [gold_event(label) for document in streams[name] for label in document.mentions]
        if not event_scores(gold, gold):
            raise CorefeedError(f"{name} has no event with {FEWEST_WORDS} or more labelled words to score against")
    rows = []
    for name, documents in streams.items():
        with progress_bar(f"Evaluating {name}", 1) as update:
            stages = [{"stream": name} | row for row in stream_figures(documents, protocol, listed, opener, update)]
        if format == "table":
            print_stream_report(stages)
        rows += stages
    if format != "table":
        print_rows(rows, format)


def _refuse(options: dict[str, Any], reason: str) -> None:
    for option in (option for option, value in options.items() if value):
        raise UsageError(f"--{option.replace('_', '-')} {reason}")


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
    if not name:
        _refuse(dict.fromkeys(options, True), "needs --system")
        return None
    _refuse(streaming, "does not go with --system")
    from jobs.research.systems import System, require_extra

    system = System.named(name)
    if raw and not system.detector:
        raise UsageError(f"--raw needs a system with a detector, such as crf+{system.name}")
    require_extra()
    from jobs.research.running import Runner

    return Runner.of(system, model, device or "auto", **options)


def _named(paths: list[Path]) -> dict[str, Path]:
    paths = list(dict.fromkeys(paths))
    names = [f"{path.parent.name}/{path.name.removesuffix('.gz').removesuffix('.jsonl')}".lstrip("/") for path in paths]
    return dict(zip(names if len(set(names)) == len(names) else map(str, paths), paths, strict=True))


def _read_pools(paths: list[Path], pool: bool, topics: list[str]) -> "dict[str, list[Document]]":
    from jobs.evaluation.corpus import read_corpus

    pools = {name: read_corpus(path) for name, path in _named(paths).items()}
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
