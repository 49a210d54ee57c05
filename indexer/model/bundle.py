"""A trained model as a set of files, so that it can live in a folder, in an index or on the wire."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from indexer.errors import CorefeedError
from indexer.model.gate import Gate
from indexer.model.perceptron import Perceptron
from indexer.model.story_network import StoryNetwork
from indexer.model.version import SETTINGS, VERSION, version_of_model

DEFAULT_FOLDER = Path(__file__).parent / "default"
ENCODER = "encoder.safetensors"
LINKER = "linker.safetensors"
STORY = "story.safetensors"
GATE = "gate.safetensors"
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
        bundle = cls({path.name: path.read_bytes() for path in paths})
        if (version := version_of_model(bundle.files[SETTINGS])) != VERSION:
            raise CorefeedError(
                f"{folder} holds a model of version {version}, and this release runs version {VERSION}:"
                " make it again with `corefeed train`."
            )
        if STORY not in bundle.files:
            raise CorefeedError(f"{folder} has no {STORY}: make it again with `corefeed train`.")
        return bundle

    @cached_property
    def settings(self) -> dict[str, Any]:
        return json.loads(self.files[SETTINGS])

    @property
    def name(self) -> str:
        return self.settings["name"]

    @property
    def thresholds(self) -> dict[str, float]:
        return self.settings["thresholds"]

    def classifier(self, name: str) -> Perceptron:
        """`event` or `graph`."""
        return Perceptron.from_tensors(self._tensors, name)

    @cached_property
    def story_network(self) -> StoryNetwork:
        return StoryNetwork(safetensors.numpy.load(self.files[STORY]))

    @cached_property
    def gate(self) -> Gate | None:
        return Gate(**safetensors.numpy.load(self.files[GATE])) if GATE in self.files else None

    @cached_property
    def _tensors(self) -> dict[str, np.ndarray]:
        return safetensors.numpy.load(self.files[LINKER])

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(self.files[name] for name in sorted(self.files))).hexdigest()[:16]
