"""Settings come from flags, then the environment, then one TOML file, then defaults."""

import os
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from indexer.errors import UsageError

Section = TypeVar("Section")

DEFAULT_FILE = "corefeed.toml"
_HEADINGS = ("index", "service")
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_KIND_NAMES = {int: "a whole number", float: "a number", bool: "true or false", list: "a list"}


@dataclass(frozen=True)
class IndexSettings:
    db: Path = Path("corefeed.duckdb")
    model: Path | None = None
    workers: int | None = None
    ray: str | None = None
    device: str = "auto"
    memory_limit: str = "700MB"
    keep: str = "all"


def load_section(name: str, section: type[Section], **flags: Any) -> Section:
    """Fill a dataclass from the flags that are not None, `COREFEED_<NAME>_<KEY>` or `COREFEED_<KEY>`, and `[name]`."""
    path, document = _read_file()
    if strange := sorted(set(document) - {name, *_HEADINGS}):
        raise UsageError(f"{path}: there is no heading [{strange[0]}]; there are [index] and [service]")
    written = document.get(name, {})
    keys = [column.name for column in fields(section)]  # type: ignore[arg-type]
    if unknown := sorted(set(written) - set(keys)):
        raise UsageError(f"{path}: [{name}] has no setting {unknown[0]!r}; there are {', '.join(keys)}")
    kinds = get_type_hints(section)
    values = {}
    for key in keys:
        variables = [f"COREFEED_{name}_{key}".upper(), f"COREFEED_{key}".upper()]
        if flags.get(key) is not None:
            values[key] = flags[key]
        elif variable := next(filter(os.environ.get, variables), None):
            values[key] = _convert(os.environ[variable], kinds[key], variable, Path())
        elif key in written:
            values[key] = _convert(written[key], kinds[key], f"{path}: [{name}] {key}", path.parent)
    return section(**values)


def _read_file() -> tuple[Path, dict[str, Any]]:
    named = os.environ.get("COREFEED_CONFIG")
    path = Path(named or DEFAULT_FILE)
    if not (named or path.exists()):
        return path, {}
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the settings in {path}: {getattr(error, 'strerror', None) or error}") from None
    for key, value in document.items():
        if not isinstance(value, dict):
            raise UsageError(f"{path}: {key} must stand under a heading, such as [index] or [service]")
    return path, document


def _convert(value: Any, kind: Any, where: str, folder: Path) -> Any:
    """Paths in the file are relative to the file."""
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    base = get_origin(kind) or kind
    try:
        if base in (list, tuple):
            items = [item.strip() for item in value.split(",")] if isinstance(value, str) else value
            return base(_convert(item, get_args(kind)[0], where, folder) for item in items)
        if base is bool:
            return _TRUTH[str(value).lower()]
        if base is Path:
            return folder / Path(value).expanduser()
        if isinstance(value, str) or type(value) is base or (base is float and type(value) is int):
            return base(value)
    except (KeyError, TypeError, ValueError):
        pass
    raise UsageError(f"{where} must be {_KIND_NAMES.get(base, 'text')}, not {value!r}")
