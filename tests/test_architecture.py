import subprocess
import sys

from importlinter.cli import lint_imports

from tests.support.helpers import ROOT


def test_imports_point_down_and_each_library_has_one_home():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_the_server_starts_without_the_heavy_imports():
    program = "import sys, sr_lsp.cli.main, sr_lsp.cli.serve; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"openai", "libcst", "radon", "rich", "numpy", "sr_lsp.loop"} & set(loaded)
