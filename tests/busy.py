"""Random things that users do to an index, for property tests."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from indexer.errors import ConflictError, NotFoundError, UsageError
from storage.tables import TABLES, read_table
from tests.news import report
from tests.rows import column, events_of_mentions, marked


class Users:
    """Each new report is `hours` later than the one before it."""

    def __init__(self, index, chance, hours=1):
        self.index, self.chance, self.hours, self.reports = index, chance, hours, 0
        self.steps = [
            *(self.add, self.add, self.edit, self.reject, self.forget, self.forget_text, self.merge, self.split),
            *(self.undo, self.move_article, self.alias, self.watch, self.recluster),
        ]

    def act(self, count):
        """Every step once before any comes again."""
        for step in [step for _ in range(count) for step in self.chance.sample(self.steps, len(self.steps))][:count]:
            with suppress(ConflictError, NotFoundError, UsageError):
                step()
            yield step.__name__

    def add(self, count=4):
        for_now = range(self.reports, self.reports + count)
        self.reports += count
        self.index.add(
            report(
                self.chance.choice(["quake", "strike", "bank"]),
                self.chance.randrange(6),
                id=f"r{number}f",
                published=datetime(2026, 3, 2, tzinfo=UTC) + timedelta(hours=self.hours * number),
            )
            for number in for_now
        )

    def edit(self):
        old = self.index.article(self._article())
        text = f"{old['text']} Late on, a fire [broke out] in hall {self.chance.randrange(99)}."
        self.index.add([marked(text, id=old["external_id"], source=old["source"], published=old["published"])])

    def reject(self):
        self.index.add([{"title": f"Ferry {self.chance.random()} sinks", "published": "some day"}])

    def forget(self):
        self.index.forget(self._article(), scrub=False)

    def forget_text(self):
        self.index.forget(self._article(), text_only=True, scrub=False)

    def merge(self):
        self.index.merge(*self.chance.choices(sorted(set(events_of_mentions(self.index).values())), k=2))

    def split(self):
        self.index.split(self.chance.choice(sorted(events_of_mentions(self.index))))

    def undo(self):
        for correction_id in column(self.index, "SELECT correction_id FROM corrections WHERE undone IS NULL")[-1:]:
            self.index.undo(correction_id)

    def move_article(self):
        self.index.move_articles(self._article())

    def alias(self):
        self.index.alias_outlet(*(f"Outlet {letter}" for letter in self.chance.sample("ABCDEF", 2)))

    def watch(self):
        self.index.watch(self.chance.choice(["Valdora", "Kestrelby", "Marlow"]))

    def recluster(self):
        self.index.recluster(graph=False)

    def _article(self):
        return self.chance.choice(column(self.index, "SELECT article_id FROM articles WHERE text NOT NULL ORDER BY 1"))


def in_any_order(table):
    return sorted(map(repr, table.to_pylist()))


def private_rows(store):
    with store.read() as session:
        tables = (table.name for table in TABLES if table.name not in ("model_files", "settings"))
        return {name: in_any_order(read_table(session, name)) for name in tables}
