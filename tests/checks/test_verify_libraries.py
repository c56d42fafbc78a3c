"""numpy, pandas and Django code gets real objects."""

import sqlite3

import pytest

from tests.support.cases import cases
from tests.support.helpers import code, verify, versions

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("project")]


@cases("checks/libraries.toml", "arrays")
def test_frames_and_arrays(marked, verdict):
    evidence = verify(*versions(marked))
    assert evidence.verdict == verdict, evidence.reason
    assert not evidence.runs.stand_ins


@pytest.fixture
def shop(project):
    files = {
        "manage.py": 'import os\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "config")\n',
        "config.py": f"""
            SECRET_KEY = "x"
            INSTALLED_APPS = ["shop"]
            DATABASES = {{"default": {{"ENGINE": "django.db.backends.sqlite3", "NAME": {str(project / "real.db")!r}}}}}
        """,
        "shop/__init__.py": "",
        "shop/models.py": """
            from django.db import models
            class Author(models.Model):
                name = models.CharField(max_length=20)
            class Book(models.Model):
                author = models.ForeignKey(Author, models.CASCADE)
                in_print = models.BooleanField()
        """,
    }
    (project / "shop").mkdir()
    for name, text in files.items():
        (project / name).write_text(code(text))
    with sqlite3.connect(project / "real.db") as database:
        database.executescript("CREATE TABLE shop_book (id); INSERT INTO shop_book VALUES (1)")
    before = (project / "real.db").read_bytes()
    yield project / "shop" / "reports.py"
    assert (project / "real.db").read_bytes() == before


AUTHORS = "from .models import Book\ndef authors():\n    return [book.author.name for book in Book.objects.filter(in_print=True)«→.select_related('author')»]"


def test_a_query_per_row_is_fixed_and_counted(shop):
    evidence = verify(*versions(AUTHORS), path=shop)
    assert evidence.verdict == "tested", evidence.reason
    assert evidence.runs.queries[0] > evidence.runs.queries[1] == 1


@cases("checks/libraries.toml", "django")
@pytest.mark.parametrize("system_isolation", [True, False])
def test_results_and_final_rows_are_compared(shop, marked, system_isolation):
    evidence = verify(*versions(marked), path=shop, system_isolation=system_isolation)
    assert evidence.verdict == "different", evidence.reason
    assert not evidence.runs.stand_ins
