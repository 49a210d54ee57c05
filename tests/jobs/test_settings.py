from dataclasses import dataclass, field
from pathlib import Path

import pytest

from indexer.errors import UsageError
from jobs.settings import load_section


@dataclass
class Shop:
    port: int = 1
    ratio: float | None = None
    open: bool = True
    folder: Path | None = None
    hosts: list[str] = field(default_factory=list)


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFEED_CONFIG", str(tmp_path / "settings.toml"))
    return tmp_path / "settings.toml"


def test_flags_beat_the_environment_which_beats_the_file(file, monkeypatch):
    file.write_text('[shop]\nport = 2\nratio = 3\nfolder = "data"\nhosts = ["a"]', encoding="utf-8-sig")
    assert load_section("shop", Shop, port=None) == Shop(2, 3.0, True, file.parent / "data", ["a"])
    for name, value in {"PORT": "3", "SHOP_OPEN": "no", "HOSTS": "b, c"}.items():
        monkeypatch.setenv(f"COREFEED_{name}", value)
    assert load_section("shop", Shop) == Shop(3, 3.0, False, file.parent / "data", ["b", "c"])
    assert load_section("shop", Shop, port=0).port == 0


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[shop]\nprot = 1", "prot"),
        ("[shop]\nport = 1.5", "whole number"),
        ("port = 1", "heading"),
        ("[shpo]\nport = 1", "shpo"),
        ("[shop", "cannot read"),
    ],
)
def test_mistakes_are_named(file, text, named):
    file.write_text(text)
    with pytest.raises(UsageError, match=named):
        load_section("shop", Shop)
