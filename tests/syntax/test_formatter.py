"""Changed lines are laid out by the settings that the project's own formatter would find."""

import subprocess

import pytest
import ruff

from sr_lsp.syntax.formatter import formatter_for
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import whole_file

OLD = "def f():\n    return g(1)\n"
NEW = "def f():\n    return g('a rather long text', second_argument)\n"
NARROW = 'line-length = 40\n[format]\nquote-style = "single"\n'


def formatted(project, settings, old=OLD, new=NEW):
    (project / "src").mkdir()
    for name, text in settings.items():
        (project / name).write_text(text)
    path, unit = project / "src" / "a.py", whole_file(Module(new))
    formatter = formatter_for(path)
    path.write_text((formatter.applied(Module(old), unit) if formatter else unit).module.text)
    return path.read_text()


@pytest.mark.parametrize(
    "settings",
    [
        {"pyproject.toml": '[tool.ruff]\nextend = "shared.toml"', "shared.toml": NARROW},
        {"ruff.toml": NARROW, "src/ruff.toml": '[lint]\nselect = ["E"]'},
        {"pyproject.toml": "[tool.ruff.format]", "src/.ruff.toml": NARROW},
        {"pyproject.toml": "[tool.ruff]\nline-length = 40"},
    ],
)
def test_the_result_passes_the_projects_check(project, settings):
    assert formatted(project, settings) != NEW
    subprocess.run([ruff.find_ruff_bin(), "format", "--check", "--no-cache", "src"], check=True)


@pytest.mark.parametrize(
    "settings",
    [
        '[tool.ruff.format]\nexclude = ["src/a.py"]',
        '[tool.ruff]\nextend-exclude = ["src"]\n[tool.ruff.format]',
        "[tool.black]\nforce-exclude = '^/src/'",
        "[tool.black]\nforce-exclude = '''\n(\n  a\\.py  # Generated.\n)'''",
    ],
)
def test_an_excluded_file_is_left_alone(project, settings):
    assert formatted(project, {"pyproject.toml": settings}) == NEW


def test_a_project_that_only_lints_is_left_alone(project):
    assert formatted(project, {"ruff.toml": "[lint]"}, OLD.replace("(1)", "( 1 )")) == NEW


@pytest.mark.parametrize(("versions", "bracketed"), [('"py311", "py38"', False), ('"py311"', True)])
def test_blacks_oldest_version_can_parse_the_result(project, versions, bracketed):
    settings = f"[tool.black]\nline-length = 40\ntarget-version = [{versions}]"
    new = "with open(first) as source, open(second) as target:\n    pass\n"
    assert (
        formatted(project, {"pyproject.toml": settings}, OLD, new).startswith("with (") == bracketed
    )


def test_a_noqa_stays_on_its_line(project):
    kept = NEW.replace("argument)", "argument)  # noqa: F821")
    new = kept.replace("    return", "    g( 2 )\n    return")
    assert formatted(project, {"ruff.toml": NARROW}, OLD, new) == new.replace("( 2 )", "(2)")
