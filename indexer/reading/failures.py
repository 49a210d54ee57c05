"""Why input could not be read. Messages leave out the file's name, which the caller adds."""

from typing import Any

from indexer.errors import CorefeedError


class UnreadableFile(CorefeedError):
    """It may hold news, but it is damaged or needs an option."""


class NotNews(UnreadableFile):
    """It holds something else. In a folder or an archive it is skipped and counted."""


class NeedsOption(ValueError):
    """A value cannot be read until the user sets this field of `ReadOptions`, to one of the examples perhaps."""

    def __init__(self, cause: str, option: str, *examples: Any) -> None:
        super().__init__(cause)
        self.option, self.examples = option, examples


class Undecodable(UnreadableFile):
    """Its bytes are not text in the encoding that it declares."""
