"""The rows of `evaluate` as text for a person."""

from typing import Any

from jobs.cli.output import print_rows
from jobs.cli.terminal import counted, one_line

_MOST_CASES_NAMED = 8
_MISTAKES = {"wrong merge": "{} events joined", "missed link": "one event split into {}"}
_STREAM_COLUMNS = {
    "F1": "f1",
    "precision": "precision",
    "recall": "recall",
    "words found": "words_found",
    "mentions an article": "mentions_per_article",
}


def print_corpus_report(rows: list[dict[str, Any]]) -> None:
    first, stages = rows[0], [row for row in rows if row["singletons"]]
    among = f" among {first['distractors']:,} others" if first["distractors"] else ""
    arrival = {"date": "oldest first", "newest": "newest first"}.get(first["order"], first["order"])
    facts = f"{first['mentions']} mentions, {arrival}, {counted(len(first['conll_by_run']), 'run')}"
    print(one_line(f"{first['corpus']}: {counted(first['documents'], 'document')}{among}, {facts}"), end="\n\n")
    print_rows([_table_line(row) for row in sorted(rows, key=lambda row: not row["singletons"])])
    print()
    for line in _other_figures(stages):
        print(one_line(line))
    _print_mistakes(stages[-1])


def print_stream_report(stages: list[dict[str, Any]]) -> None:
    first = stages[0]
    labels = f"{counted(first['words'], 'labelled word')}, {counted(first['events'], 'event')} scored"
    print(one_line(f"{first['stream']}: {counted(first['articles'], 'article')} from raw text, {labels}"), end="\n\n")
    print_rows(
        [
            {"stage": row["stage"]} | {label: round(row[name], 1) for label, name in _STREAM_COLUMNS.items()}
            for row in stages
        ]
    )
    _print_mistakes(stages[-1])


def _print_mistakes(stage: dict[str, Any]) -> None:
    for mistake in stage.get("mistakes", []):
        what = _MISTAKES[mistake["kind"]].format(mistake["parts"])
        print(f"\n{mistake['kind'].capitalize()} ({stage['stage']}): {counted(mistake['pairs'], 'pair')}, {what}")
        for example in mistake["examples"]:
            where = f"{example['event'] or 'no named event'}, in {example['document']}"
            print(f"  {example['mentions']:>3} ×", one_line(f"{where}: {example['sentence']}"))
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
