"""Lets a script import `indexer` from a folder that has a `storage.py` of its own."""

import importlib
import importlib.util
import sys
from pathlib import Path

_OURS = Path(__file__).parents[1] / "storage"


def claim_storage() -> None:
    """If the name `storage` means someone else's module, load our submodules now and leave the name to them.

    `from storage.store import Store` then finds the submodule without looking at its parent. That is why
    the project never writes `import storage` or `from storage import …`.
    """
    theirs = sys.modules.get("storage")
    found = getattr(theirs, "__spec__", None) if theirs else importlib.util.find_spec("storage")
    if found and found.origin and Path(found.origin).parent.resolve() == _OURS.resolve():
        return
    spec = importlib.util.spec_from_file_location("storage", _OURS / "__init__.py")
    assert spec is not None
    sys.modules["storage"] = importlib.util.module_from_spec(spec)
    try:
        for file in sorted(_OURS.glob("[!_]*.py")):
            importlib.import_module(f"storage.{file.stem}")
    finally:
        del sys.modules["storage"]
        if theirs:
            sys.modules["storage"] = theirs
