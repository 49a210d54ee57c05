"""Text as part of an SQL statement, where a parameter will not do."""


def literal(text: str) -> str:
    """As an SQL string. DuckDB compiles a pattern once only if it is a constant."""
    return "'" + text.replace("\0", "").encode(errors="replace").decode().replace("'", "''") + "'"
