import pytest

from indexer.model import cache


@pytest.mark.parametrize("damage", [lambda file: file.write_bytes(bytes(6)), lambda file: file.unlink()])
@pytest.mark.parametrize("name", ["table.npy", "checksums.json"])
def test_a_damaged_cache_is_made_anew(name, damage, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("COREFEED_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_export", lambda _, weights, folder: (folder / "table.npy").write_bytes(weights))
    network = {"base": "tiny"}, b"values"
    damage(cache.exported(*network) / name)
    for _ in range(2):
        assert (cache.exported(*network) / "table.npy").read_bytes() == b"values"
    first, second = capsys.readouterr().err.splitlines()
    assert "once" in first and "damaged" in second
