"""Each Python that a recorded or profiled command starts finds this on PYTHONPATH."""

import os
import sys


def _start() -> None:
    import importlib.machinery
    import importlib.util

    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    if "_SR_PROFILED" in os.environ and hasattr(os, "fork"):
        if os.environ["_SR_PROFILED"] != str(os.getppid()):
            _go_on_as_a_new_process()
        os.environ["_SR_PROFILED"] = str(os.getpid())
    if sys.version_info[:2] >= (3, 9) and "_SR_RECORD_TO" in os.environ:
        # As a worker knows itself, since a worker will load what is copied here.
        package = importlib.machinery.ModuleSpec("_sr_worker", None, is_package=True)
        package.submodule_search_locations = [os.path.dirname(here)]
        sys.modules[package.name] = importlib.util.module_from_spec(package)
        importlib.import_module("_sr_worker.recording.loading").install()
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        sys.modules[hidden.name] = importlib.util.module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules[hidden.name])


def _go_on_as_a_new_process() -> None:
    """py-spy looks at a process only as it begins, so it misses one that turns into Python later.

    pyenv and `poetry run` do that. A Python's own children are left as they are, since it starts
    them directly, and may know them by their ids.
    """
    if not (child := os.fork()):
        return
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal sends it to both.
    for each in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, lambda number, _: os.kill(child, number))
    os.closerange(0, 256)
    status = os.waitpid(child, 0)[1]
    os._exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))


_start()
