import ast
import re
import subprocess
import sys

from storage.schema import private_tables
from storage.store import Store
from storage.tables import TABLES, read_table
from tests.conftest import ROOT


def python(program, folder):
    script = folder / "script.py"
    script.write_text(program)
    result = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def sources(*packages):
    return {path: path.read_text(encoding="utf-8") for package in packages for path in (ROOT / package).rglob("*.py")}


def holding(pattern, *packages):
    return [str(path.relative_to(ROOT)) for path, text in sources(*packages).items() if re.search(pattern, text, re.M)]


def test_storage_is_imported_only_through_its_submodules():
    assert holding(r"^\s*(import storage|from storage import)", "indexer", "jobs", "storage") == []


def test_only_storage_has_sql_on_the_private_tables():
    assert holding(r"(?<![.\w])_store\.", "indexer", "jobs") == []
    running_sql = r"\b(session|transaction)\.(table|rows|column|mapping|value|execute|cursor)\b"
    assert holding(running_sql, "indexer", "jobs") == []


def test_the_list_of_tables_is_whole_and_hides_nothing_that_a_view_reads(tmp_path):
    store = Store(tmp_path / "empty.duckdb")
    with store.read() as session:
        assert sorted(table.name for table in TABLES) == private_tables(session)
        columns = {table: set(read_table(session, table.name).column_names) for table in TABLES}
    store.close()
    assert [table.name for table in TABLES if not columns[table] >= {*table.articles, *table.mentions}] == []
    views = "".join(path.read_text() for path in (ROOT / "storage/views").glob("*.sql"))
    assert {table.name for table in TABLES if table.hidden}.isdisjoint(re.findall(r"_store\.(\w+)", views))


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
    assert not {"torch", "ray", "onnxruntime", "faiss", "scipy", "pandas", "indexer.engine"} & set(loaded)


def test_the_readers_load_no_database(tmp_path):
    program = "import sys, indexer.reading.feeds, indexer.web.fetch; print(*sys.modules)"
    assert not {"duckdb", "pyarrow", "numpy"} & set(python(program, tmp_path))


def test_one_file_uses_the_private_parts_of_ray():
    assert holding(r"\bray\._", "indexer", "jobs") == ["indexer/engine/ray_internals.py"]


def test_one_parser_takes_addresses_apart():
    assert holding(r"\b(urlsplit|urlparse|parse_qsl?)\b", "indexer", "jobs", "storage") == []


def test_no_import_by_name_hides_a_cycle_from_the_import_check():
    assert holding(r"import_module\(f?.indexer", "indexer") == ["indexer/ipc/server.py"]


def test_a_statement_that_writes_does_the_same_when_it_is_replayed():
    calls = (node for text in sources("storage").values() for node in ast.walk(ast.parse(text)))
    writes = [
        text for node in calls if isinstance(node, ast.Call) and "transaction.execute(" in (text := ast.unparse(node))
    ]
    assert len(writes) > 30
    assert [sql for sql in writes if re.search(r"\browid\b|\b(now|random|uuid|nextval)\(|current_timestamp", sql)] == []
