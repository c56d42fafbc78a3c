"""A damaged cache is rebuilt, and never believed."""

import sqlite3
from contextlib import closing

import pytest

from sr_lsp.analysis.cache import ReportCache
from sr_lsp.metrics import dictionary


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)


def overwrite(path):
    path.write_bytes(b"rubbish" * 1000)


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def spoil_rows(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("update reports set report = '{}'")


@pytest.mark.parametrize("damage", [overwrite, truncate, spoil_rows])
def test_the_score_cache(tmp_path, damage):
    cache, files = ReportCache(""), {"a.py": b"a = 1"}
    cache.put({b"a = 1": {"lines": 1}})
    damage(*tmp_path.glob("reports*"))
    assert cache.get(files) == {}
    cache.put({b"a = 1": {"lines": 1}})
    assert cache.get(files) == {"a.py": {"lines": 1}}


@pytest.mark.parametrize("damage", [overwrite, truncate, lambda path: path.write_bytes(b"")])
def test_the_word_cache(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(dictionary, "_frequencies", lambda _: {"apple": 1, "zebra": 1})
    monkeypatch.setattr(dictionary, "_path", lambda: tmp_path / "words.txt")
    monkeypatch.setattr(dictionary, "_listed", dictionary._listed.__wrapped__)
    assert dictionary.is_english("zebra")
    (path,) = tmp_path.glob("words*")
    whole = path.read_bytes()
    damage(path)
    assert dictionary.is_english("zebra")
    assert path.read_bytes() == whole
    assert (dictionary.is_english("apple"), dictionary.is_english("mango")) == (True, False)
