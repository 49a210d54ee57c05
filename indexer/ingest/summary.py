"""What became of the records that were added."""

from dataclasses import dataclass, field, fields

from indexer.article import Reject

_KEPT_REJECTS = 20


@dataclass(slots=True)
class AddSummary:
    """`copies` are among the `added`; `mentions` and `events` count new ones.

    With `keep`, records that are `too_old` stay out, and articles of the index are `dropped`.
    """

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    rejected: int = 0
    copies: int = 0
    mentions: int = 0
    events: int = 0
    seconds: float = 0.0
    first_rejects: list[Reject] = field(default_factory=list, repr=False)
    too_old: int = 0
    dropped: int = 0

    @property
    def records(self) -> int:
        return self.added + self.updated + self.unchanged + self.too_old + self.rejected

    def counts(self) -> dict[str, int]:
        return {column.name: getattr(self, column.name) for column in fields(self) if column.type is int}

    def include(self, other: "AddSummary") -> None:
        for name, count in other.counts().items():
            setattr(self, name, getattr(self, name) + count)
        self.first_rejects = (self.first_rejects + other.first_rejects)[:_KEPT_REJECTS]
