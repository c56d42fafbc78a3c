"""Each Python that the command starts finds this on PYTHONPATH, and so starts to record."""

import os
import sys


def _start() -> None:
    import importlib.machinery
    import importlib.util

    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    if sys.version_info[:2] >= (3, 9) and "_SR_RECORD_TO" in os.environ:
        # As a worker knows itself, since a worker will load what is copied here.
        package = importlib.machinery.ModuleSpec("_sr_worker", None, is_package=True)
        package.submodule_search_locations = [os.path.dirname(os.path.dirname(here))]
        sys.modules[package.name] = importlib.util.module_from_spec(package)
        importlib.import_module("_sr_worker.recording.loading").install()
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        sys.modules[hidden.name] = importlib.util.module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules[hidden.name])


_start()
