"""What the package says of its licences and platforms."""

import json
import re
import subprocess
import sys
import tomllib

import pytest

from indexer.model.bundle import DEFAULT_FOLDER
from tests.conftest import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NOTICE = (ROOT / "NOTICE.md").read_text(encoding="utf-8")


def test_the_notice_explains_each_licence_and_goes_into_every_build():
    assert [name for name in PROJECT["license"].split(" AND ") if name not in NOTICE.replace("CC BY ", "CC-BY-")] == []
    shipped = {path for pattern in PROJECT["license-files"] for path in ROOT.glob(pattern)}
    assert shipped == {ROOT / name for name in ["NOTICE.md", *re.findall(r"`(LICENSE\S*)`", NOTICE)]}
    in_image = re.findall(r"^!(.*)", (ROOT / "deploy/Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert {path.relative_to(ROOT).parts[0] for path in shipped} <= set(in_image)
    assert json.loads((DEFAULT_FOLDER / "model.json").read_text())["encoder"]["base"] in NOTICE


def on(system, program, folder):
    pretend = f"import platform, sys; platform.system = lambda: {system!r}\n"
    if system == "Windows":
        pretend += "sys.modules.update(fcntl=None, resource=None)\n"
    return subprocess.run([sys.executable, "-c", pretend + program], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("program", ["from jobs.cli import main; main(['status'])", "from indexer import Index"])
def test_windows_is_told_what_to_do(program, tmp_path):
    result = on("Windows", program, tmp_path)
    assert result.returncode == 1 and "WSL" in result.stderr.splitlines()[-1]
    assert "ModuleNotFoundError" not in result.stderr


def test_another_unix_is_warned_once_and_goes_on(sample_db):
    result = on("Darwin", "from jobs.cli import main; main(['status', '--db', 'sample.duckdb'])", sample_db.parent)
    assert result.returncode == 0 and result.stderr.count("macOS") == 1 and "articles" in result.stdout
