"""Why a whole file could not be read. Messages leave out the file's name, which the caller adds."""

from indexer.errors import CorefeedError

UNDECODABLE = "holds bytes that are not {encoding} text; name the encoding with --encoding, such as cp1252 or utf-16"


class UnreadableFile(CorefeedError):
    """It may hold news, but it is damaged or needs an option."""


class NotNews(UnreadableFile):
    """It holds something else. In a folder or an archive it is skipped and counted."""
