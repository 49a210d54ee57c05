"""The table of commands, the everyday ones first. `--help` reads it without importing any of them."""

from typing import NamedTuple


class Command(NamedTuple):
    module: str  # in this folder. It has a function of the command's name, or else a Typer `app` of subcommands.
    summary: str


COMMANDS = {
    "ingest": Command("ingest", "Index files, folders, URLs or standard input."),
    "recluster": Command("ingest", "Fill in missing links, and merge and split events."),
    "events": Command("reading", "The news: the most covered events, or those that match some words."),
    "stories": Command("stories", "The most covered stories, or those that match some words."),
    "show": Command("reading", "One event with its mentions in context, one story, or one article."),
    "sql": Command("reading", "Run read-only SQL."),
    "serve": Command("serve", "Run the service: poll feeds, keep the schedule, answer HTTP."),
    "feeds": Command("feeds", "Add, test, list, remove and import the feeds that `serve` follows."),
    "bench": Command("bench", "Time the product against stock models, and on a large index."),
    "why": Command("corrections", "Why two mentions are in one event, or are not."),
    "merge": Command("corrections", "Make two events one, for good."),
    "split": Command("corrections", "Move mentions out into an event of their own, for good."),
    "move": Command("corrections", "Move mentions to another event, for good."),
    "merge-stories": Command("corrections", "Make two stories one, for good."),
    "move-articles": Command("corrections", "Move articles to another story, for good."),
    "corrections": Command("corrections", "List, undo and export corrections."),
    "evaluate": Command("evaluate", "Score the index against labelled corpora and streams."),
    "reindex": Command("ingest", "Rebuild the index with another model, keeping event ids."),
    "node": Command("node", "Run a Ray node that other machines' commands can use with --ray."),
    "outlets": Command("outlets", "List publishers, and say which names are one outlet."),
    "reproduce": Command("reproduce", "Run the two papers' experiments, and write their tables and figures."),
    "trending": Command("stories", "The stories that most independent sources have just taken up."),
    "coverage": Command("stories", "Which outlets reported an event, when, and which did not."),
    "history": Command("stories", "An event's merges and splits."),
    "match": Command("stories", "Which known events a text mentions. Nothing is stored."),
    "tokens": Command("tokens", "Show, add and revoke the service's tokens."),
    "train": Command("train", "Fit a model on labelled corpora."),
    "status": Command("upkeep", "What the index holds, what is running, and how much is waiting."),
    "check": Command("upkeep", "Verify the index's file and invariants."),
    "backup": Command("upkeep", "Write a consistent copy of the index."),
    "export": Command("upkeep", "Write every view as Parquet."),
    "forget": Command("upkeep", "Delete articles by id, source or age."),
    "watch": Command("watch", "Save a search or an event, and get alerts by webhook or Atom."),
}
