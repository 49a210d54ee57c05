"""A trained model as a set of files, so that it can live in a folder, in an index or on the wire."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from indexer.errors import CorefeedError

DEFAULT_FOLDER = Path(__file__).parent / "default"
SETTINGS = "model.json"
ENCODER = "encoder.safetensors"
LINKER = "linker.safetensors"
CROSS_ENCODER = "cross-encoder.safetensors"
PLUGIN_FILES = "plugin-*"


@dataclass(frozen=True)
class ModelBundle:
    files: dict[str, bytes]

    @classmethod
    def default(cls) -> "ModelBundle":
        return cls.from_folder(DEFAULT_FOLDER)

    @classmethod
    def from_folder(cls, folder: str | Path) -> "ModelBundle":
        folder = Path(folder)
        for required in (SETTINGS, ENCODER, LINKER):
            if not (folder / required).is_file():
                raise CorefeedError(
                    f"{folder} is not a model folder: it has no {required}. `corefeed train` makes one."
                )
        paths = [folder / SETTINGS, *sorted({*folder.glob("*.safetensors"), *folder.glob(PLUGIN_FILES)})]
        return cls({path.name: path.read_bytes() for path in paths})

    @cached_property
    def settings(self) -> dict[str, Any]:
        return json.loads(self.files[SETTINGS])

    @property
    def name(self) -> str:
        return self.settings["name"]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(self.files[name] for name in sorted(self.files))).hexdigest()[:16]
