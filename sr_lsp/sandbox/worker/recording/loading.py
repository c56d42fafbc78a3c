"""Have the project's modules, and a script that is run, compiled with taps in them."""

from __future__ import annotations

import contextlib
import json
import marshal
import os
import sys
import zlib
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from .names import is_of_the_tests
from .session import Session
from .tapped import EAR

_NOT_OWN = {"site-packages", "dist-packages", "node_modules"}
_FOREIGN = tuple(
    os.path.dirname(os.path.realpath(each)) + os.sep
    for each in (os.__file__, os.path.dirname(__file__))
)
"""Python's own modules and ours, which may lie below the project too."""


def install() -> None:
    root, spool, cache = (os.environ[f"_SR_RECORD_{e}"] for e in ("ROOT", "TO", "CACHE"))
    loader, usual = _Loader(root, spool, cache), SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> Any:
        is_plain = type(self) is SourceFileLoader  # Another loader may have taps of its own.
        return (is_plain and loader.code_of(self.path, fullname)) or usual(self, fullname)

    def run_script(event: str, details: tuple[Any, ...]) -> None:
        if event == "cpython.run_file":
            stem = os.path.basename(details[0]).removesuffix(".py")
            if code := loader.code_of(details[0], stem):
                _run_as_main(code)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    if sys.argv[0] not in ("-m", "-c", "") and loader.name_of(sys.argv[0]):
        run_script.__cantrace__ = True  # type: ignore[attr-defined]
        sys.addaudithook(run_script)


def _run_as_main(code: CodeType) -> None:
    """In place of the interpreter, which compiles a script with no loader to ask."""
    path, namespace = code.co_filename, vars(sys.modules["__main__"])
    namespace.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    try:
        exec(code, namespace)
    except (Exception, KeyboardInterrupt) as error:
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)
    sys.exit()


class _Loader:
    def __init__(self, root: str, spool: str, cache: str) -> None:
        self._root, self._cache = os.path.join(root, ""), cache
        self._sampled = json.loads(os.environ.get("_SR_RECORD_SAMPLED", "{}"))
        self._session = Session(spool, lambda path: bool(self.name_of(path)), self._sampled)
        self._open = open  # A test may put a mock in its place.

    def name_of(self, path: str) -> str:
        """From the root, for a file of the project's that is no test."""
        real = os.path.realpath(path)
        parts = real[len(self._root) :].split(os.sep)
        is_foreign = any(each in _NOT_OWN or each.startswith(".") for each in parts)
        if is_foreign or not real.startswith(self._root) or real.startswith(_FOREIGN):
            return ""
        is_test = any(map(is_of_the_tests, [*parts[:-1], parts[-1].removesuffix(".py")]))
        return "" if is_test else "/".join(parts)

    def code_of(self, path: str, module: str) -> CodeType | None:
        """None leaves it to Python, which also has the words for a file that does not compile."""
        try:
            name = self.name_of(path)
            is_tapped = name in self._sampled if self._sampled else name
            return self._bound(self._compiled(path), (name, module)) if is_tapped else None
        except Exception:
            return None

    def _compiled(self, path: str) -> Any:
        with self._open(path, "rb") as file:
            source = file.read()
        stamp = (path, len(source), zlib.crc32(source), sys.version, sys.flags.optimize)
        name = f"{zlib.crc32(os.fsencode(path)):08x}.{sys.implementation.cache_tag}"
        kept = os.path.join(self._cache, name)
        with contextlib.suppress(OSError, EOFError, ValueError), self._open(kept, "rb") as file:
            had, code = marshal.loads(file.read())
            if had == stamp:
                return code
        from .taps import with_taps

        code = with_taps(source, path)
        with contextlib.suppress(OSError):
            with self._open(fresh := f"{kept}.{os.getpid()}", "wb") as file:
                file.write(marshal.dumps((stamp, code)))
            os.replace(fresh, kept)
        return code

    def _bound(self, code: CodeType, home: tuple[str, str]) -> CodeType:
        """Taps are constants of the code, so no namespace shows them and none can lose them."""

        def bound(constant: Any) -> Any:
            if type(constant) is CodeType:
                return self._bound(constant, home)
            if type(constant) is not str or not constant.startswith(EAR):
                return constant
            if constant == EAR:
                return self._session.ear
            return self._session.tapped(home, constant[len(EAR) :], code)

        return code.replace(co_consts=tuple(map(bound, code.co_consts)))
