"""Lists of events and stories, laid out for a terminal."""

from typing import Any

from jobs.cli.output import print_rows
from jobs.cli.pages import time_text
from jobs.cli.terminal import counted, say


def print_results(noun: str, rows: list[dict[str, Any]], words: list[str] | None, filters: dict[str, Any]) -> None:
    """A search shows the articles that match under each row."""
    seeks = bool(words or filters["participant"] or filters["place"])
    narrows = seeks or bool(filters["source"] or filters["lang"])
    lines = []
    for row in rows:
        lines.append(result_line(noun, row, "articles", "sources"))
        if narrows:
            lines += [{"title": f"↳ {text}"} for text in _matching_articles(row)]
    if lines:
        print_rows(lines)
        return
    has_period = filters["since"] or filters["until"]
    outcome = "matches" if narrows or has_period else "is reported by two articles"
    in_window = not (seeks or has_period or filters["all_time"])
    say(f"No {noun} {outcome}" + (" in the latest 48 hours. Try --all." if in_window else "."))


def result_line(noun: str, row: dict[str, Any], *counts: str) -> dict[str, Any]:
    seen = row["last_seen"]
    numbers = {name.replace("_", " "): row[name] for name in counts}
    return {noun: row[f"{noun}_id"], "last seen": seen and seen.date(), **numbers, "title": row["title"]}


def _matching_articles(row: dict[str, Any]) -> list[str]:
    texts = []
    for article in row["matching_articles"]:
        when = time_text(article["published"], article["published_precision"])
        texts.append(
            " · ".join(filter(None, [f"article:{article['article_id']}", when, article["outlet"], article["title"]]))
        )
    more = row["matches"] - len(texts)
    return [*texts, counted(more, "more article")] if more else texts
