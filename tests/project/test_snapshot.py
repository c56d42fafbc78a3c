from pathlib import Path

from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from tests.support.helpers import lay_out


def test_a_file_is_read_when_it_is_first_asked_for_and_never_again(project):
    snapshot, path = Snapshot.around(project / "a.py"), project / "b.py"
    path.write_text("first")
    assert (snapshot.paths(), snapshot.text(path)) == ([path], "first")
    path.write_text("second")
    (project / "c.py").touch()
    assert (snapshot.paths(), snapshot.overlaid({}).text(path)) == ([path], "first")


def test_changes_lie_over_the_disk_and_leave_the_first_snapshot_alone(project):
    kept, gone, new = (project / name for name in ("kept.py", "gone.py", "new.py"))
    kept.touch()
    gone.write_text("import sample")
    disk = Snapshot.around(kept)
    edited = disk.overlaid({gone: None, new: "import sample"})
    assert edited.paths() == [kept, new]
    assert [Neighbours(e, project / "sample.py").importer() for e in (disk, edited)] == [gone, new]


def test_an_ignored_file_is_no_context_but_still_counts_as_a_user(project):
    (project / ".gitignore").write_text("local/\n")
    (project / "local").mkdir()
    (user := project / "local/settings.py").write_text("from db import dsn\ndsn(user='admin')\n")
    neighbours = Neighbours(Snapshot.around(project / "db.py"), project / "db.py")
    assert list(neighbours.lines_calling("dsn")) == []
    assert neighbours.user_of_keyword("dsn", "user") == user


def test_a_script_that_nothing_imports_has_only_the_tests_that_name_its_file(project):
    tests = {"test_a.py": "def test_report(): ...", "test_b.py": "RUN = 'tools/report.py'"}
    lay_out({"pyproject.toml": "", "tools/report.py": "", **tests})

    def found():
        path = Path("tools/report.py")
        return sorted(e.name for e in Neighbours(Snapshot.around(path), path).tests(["main"]))

    assert found() == ["test_b.py"]
    lay_out({"app.py": "from tools import report"})
    assert found() == ["test_a.py", "test_b.py"]
