"""A worker imports the snapshot's changed files in place of the disk's."""

import asyncio
from dataclasses import replace
from pathlib import Path

import pytest

from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.module import Module
from tests.support.helpers import site_of, versions


@pytest.fixture
def site(project):
    """Gives the site of a file, from what is on the disk and what is laid over it."""

    def laid_over(disk, changes, subject="sample.py"):
        for name, text in {"pyproject.toml": "", **disk}.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        plain = site_of(subject)
        changed = {Path(name): text for name, text in changes.items()}
        return replace(plain, snapshot=plain.snapshot.overlaid(changed))

    return laid_over


def printed_on_import(site, source):
    async def load():
        async with site.worker(Module(source), as_program=False) as worker:
            await worker.start()
            return worker.ready["output"].strip()

    return asyncio.run(load())


def test_changed_and_new_files_are_imported(site):
    disk = {"rates.py": "A = 'disk'", "old/__init__.py": "", "old/kept.py": "E = 5", "moved.py": ""}
    changes = {
        "rates.py": "\ufeffA = 1",
        "new/__init__.py": "from .inner import B",
        "new/inner.py": "B = 2",
        "bare/deep/leaf.py": "C = 3",
        "old/__init__.py": "D = 4",
        "moved.py": None,
        "moved/part.py": "F = 6",
    }
    source = (
        "import rates, new, bare.deep.leaf, old.kept, moved.part\n"
        "print(rates.A, new.B, bare.deep.leaf.C, old.D, old.kept.E, moved.part.F)"
    )
    assert printed_on_import(site(disk, changes), source) == "1 2 3 4 5 6"


@pytest.mark.parametrize("name", ["gone", "package"])
def test_a_deleted_file_or_package_is_not_found(site, name):
    disk = {"gone.py": "", "package/__init__.py": "", "package/inner.py": ""}
    with pytest.raises(CannotRunError, match=f"No module named '{name}'"):
        printed_on_import(site(disk, dict.fromkeys(disk)), f"import {name}")


def test_the_subject_is_on_top_even_in_a_package_that_is_not_on_the_disk(site):
    changes = {"new/__init__.py": "A = 1", "new/sample.py": "print('buffer')"}
    source = "from . import A\nprint(__name__, A)"
    assert printed_on_import(site({}, changes, "new/sample.py"), source) == "new.sample 1"


FIXTURE = "import pytest\n@pytest.fixture\ndef secret():\n    return {}\n"
TEST = "from sample import f\ndef test_f(secret):\n    assert f() == secret\n"


@pytest.mark.parametrize(
    ("disk", "changes"),
    [
        ({"conftest.py": FIXTURE.format(0), "test_sample.py": "1 / 0"}, {"conftest.py": FIXTURE.format(1), "test_sample.py": TEST}),
        ({"test_sample.py": TEST}, {"conftest.py": FIXTURE.format(1)}),
        ({"conftest.py": "1 / 0", "test_sample.py": FIXTURE.format(1) + TEST}, {"conftest.py": None}),
    ],
    ids=["changed", "new conftest", "deleted conftest"],
)  # fmt: skip
def test_the_projects_tests_are_read_through_it(site, disk, changes):
    checker = Checker(False, site({"sample.py": "", **disk}, changes))
    modules = map(Module, versions("def f():\n    return «1→int(1)»\n"))
    evidence = asyncio.run(checker.between(*modules, Plan()))
    assert evidence.runs.project_tests == 1
    assert evidence.notes == ()
