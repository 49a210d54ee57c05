"""A streaming index of news events."""

from typing import TYPE_CHECKING, Any

from indexer import shadowing

shadowing.claim_storage()

from indexer.article import Article  # noqa: E402

if TYPE_CHECKING:
    from indexer.index import Index

__all__ = ["Article", "Index"]


def __getattr__(name: str) -> Any:
    # DuckDB and Arrow take a third of a second to load, which `corefeed --help` should not pay.
    if name == "Index":
        from indexer.platforms import check_platform

        check_platform()
        from indexer.index import Index

        return Index
    raise AttributeError(f"module 'indexer' has no attribute {name!r}")
