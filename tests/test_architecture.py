import graphlib
import subprocess
import sys

import grimp
from importlinter.cli import lint_imports

from tests.support.helpers import ROOT
from tests.support.scripted import PASS, critique, renames


def test_the_import_contracts_hold():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_no_modules_import_each_other():
    graph = grimp.build_graph("sr_lsp", cache_dir=None)
    # The package itself names the API, which it loads only on first use.
    modules = graph.modules - {"sr_lsp"}
    imports = {each: graph.find_modules_directly_imported_by(each) for each in modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > len(modules)


def test_the_server_starts_without_the_heavy_imports():
    program = "import sys, sr_lsp.cli.main, sr_lsp.cli.serve; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"openai", "libcst", "radon", "rich", "numpy", "sr_lsp.loop"} & set(loaded)


def test_a_strong_model_needs_nothing_of_the_package_for_small_ones(server, project):
    (project / "sample.py").write_text("def f(row):\n    t = g(row)\n    return t\n")
    server.replies += [critique(), renames(t="product"), PASS]
    program = (
        "import sys; sys.modules['sr_lsp.tasks.guided'] = None; import sr_lsp; "
        f"print(sr_lsp.refine('sample.py', base_url='{server.url}', no_run=True)['source'])"
    )
    assert "return product" in subprocess.check_output([sys.executable, "-c", program], text=True)
