import re
import subprocess
import sys

from tests.conftest import ROOT


def python(program, folder):
    script = folder / "script.py"
    script.write_text(program)
    result = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_storage_is_imported_only_through_its_submodules():
    sources = [path for package in ("indexer", "jobs", "storage") for path in (ROOT / package).rglob("*.py")]
    pattern = re.compile(r"^\s*(import storage|from storage import)", re.MULTILINE)
    assert [path for path in sources if pattern.search(path.read_text(encoding="utf-8"))] == []


def test_a_script_beside_its_own_storage_module_gets_both(tmp_path, sample_db):
    (tmp_path / "storage.py").write_text("MINE = 'mine'")
    (tmp_path / "jobs.py").write_text("raise SystemExit('the wrong jobs')")
    use = """
from indexer import Index
import storage
with Index('sample.duckdb') as holder, Index('sample.duckdb') as other:
    print(storage.MINE, len(other.sql('FROM articles LIMIT 3')), len(other.query('SELECT 1', untrusted=True).table))
"""
    assert python(use, tmp_path) == python("import storage" + use, tmp_path) == ["mine", "3", "1"]


def test_help_and_reading_load_nothing_heavy(tmp_path, sample_db):
    program = """
import sys
from jobs.cli import main
try:
    main({})
except SystemExit as stop:
    assert not stop.code
print(*(name for name, module in sys.modules.items() if module))
"""
    assert not {"duckdb", "pyarrow", "numpy", "typer"} & set(python(program.format(["--help"]), tmp_path))
    assert not {"duckdb", "pyarrow", "numpy"} & set(python(program.format(["ingest", "--help"]), tmp_path))
    loaded = python(program.format(["events", "--db", str(sample_db)]), tmp_path)
    assert not {"torch", "ray", "onnxruntime", "faiss", "scipy", "pandas"} & set(loaded)
