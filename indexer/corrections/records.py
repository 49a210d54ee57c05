"""What every kind of correction shares: its author's remarks, and the refusal of one that contradicts another."""

from indexer.errors import ConflictError, UsageError
from storage.rows import existing_row
from storage.session import Session

MAX_NOTE_CHARACTERS = 2000


def remarks_of(author: str | None, note: str | None) -> dict[str, str | None]:
    if len(note or "") + len(author or "") > MAX_NOTE_CHARACTERS:
        raise UsageError(f"a note may be {MAX_NOTE_CHARACTERS:,} characters long at most")
    return {
        name: text.encode(errors="replace").decode() if text else None
        for name, text in (("author", author), ("note", note))
    }


def refuse(session: Session, correction_ids: set[int]) -> None:
    if correction_ids:
        row = existing_row(session, "correction", max(correction_ids))
        kind, by = row["kind"].partition("_")[0], f" by {row['author']}" if row["author"] else ""
        raise ConflictError(
            f"this contradicts correction {row['correction_id']}, a {kind} made on {row['made']:%Y-%m-%d}{by}:"
            " undo that one first"
        )
