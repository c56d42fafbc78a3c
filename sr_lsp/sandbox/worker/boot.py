"""Load this folder as a package, without putting it or its parents on the import path."""

import gc
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    # An import makes many objects that all stay, and a collection in a fork copies their pages.
    gc.set_threshold(50_000, 20, 20)
    folder = Path(__file__).parent
    sys.path[:] = [entry for entry in sys.path if Path(entry) != folder]
    spec = importlib.util.spec_from_file_location(
        "_sr_worker", folder / "__init__.py", submodule_search_locations=[str(folder)]
    )
    assert spec
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Compiling itself is half of a worker's start. The project's folders get no cache.
    sys.dont_write_bytecode = False
    serve = importlib.import_module("_sr_worker.serve")
    sys.dont_write_bytecode = True
    serve.main()
