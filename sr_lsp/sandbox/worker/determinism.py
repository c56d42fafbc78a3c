"""Make the clock, random numbers, UUIDs and temporary names the same for both versions."""

from __future__ import annotations

import contextlib
import datetime
import itertools
import os
import random
import sys
import tempfile
import time
import types
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .world import WORLD

NOW = 1_700_000_000.0
_PROCESS = 4242


class Determinism:
    """Made before the user's code is imported, so that `from time import time` gets ours."""

    def __init__(self, is_own: Callable[[str], bool]) -> None:
        self._is_own = is_own
        self._entropy = random.Random(0)
        replacements: dict[str, Any] = {
            "time": lambda: self._now,
            "time_ns": lambda: int(self._now * 1e9),
            "perf_counter": lambda: self._now - NOW,
            "monotonic": self._monotonic(time.monotonic),
            "sleep": WORLD.sleep,
            "gmtime": lambda seconds=None, real=time.gmtime: real(self._or_now(seconds)),
            "localtime": lambda seconds=None, real=time.localtime: real(self._or_now(seconds)),
            "ctime": lambda seconds=None, real=time.ctime: real(self._or_now(seconds)),
            "strftime": lambda form, at=None, real=time.strftime: real(
                form, at or time.localtime()
            ),
        }
        vars(time).update(replacements)
        os.getpid = lambda: _PROCESS
        os.urandom = vars(random)["_urandom"] = self._entropy.randbytes
        # A generator of its own, such as Faker has, would be seeded by the system.
        random.Random.seed = self._seeded(random.Random.seed)  # type: ignore[method-assign]
        self._datetime = _frozen_datetime()
        self._module = types.ModuleType("datetime")
        vars(self._module).update(vars(datetime), datetime=self._datetime)
        self.reset(0)

    def reset(self, seed: int, test: str = "") -> None:
        """Tests share a temporary folder, so each has names of its own."""
        self._entropy.seed(f"entropy {seed}")  # So that `secrets` and `random` can be told apart.
        random.seed(seed)
        start = zlib.crc32(test.encode(errors="replace"))
        vars(tempfile)["_name_sequence"] = map("{:08x}".format, itertools.count(start))
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed(seed)

    def freeze_dates_in(self, modules: Iterable[types.ModuleType]) -> None:
        """`datetime.now` is native, and swapping the class for all would break pandas."""
        for module in modules:
            for name, value in list(vars(module).items()):
                if value is datetime.datetime:
                    setattr(module, name, self._datetime)
                elif value is datetime:
                    setattr(module, name, self._module)

    def freeze_later_imports(self) -> None:
        sys.modules["datetime"] = self._module

    def _seeded(self, real: Callable[..., None]) -> Callable[..., None]:
        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            real(generator, self._entropy.getrandbits(64) if a is None else a, version)

        return seed

    def _or_now(self, seconds: float | None) -> float:
        return self._now if seconds is None else seconds

    @property
    def _now(self) -> float:
        """It moves with each sleep and each call of a stand-in, and otherwise stands still."""
        return NOW + WORLD.seconds

    def _monotonic(self, real: Callable[[], float]) -> Callable[[], float]:
        """Python's own time-outs need a clock that runs."""
        return lambda: (
            WORLD.seconds if self._is_own(sys._getframe(1).f_code.co_filename) else real()
        )


@contextlib.contextmanager
def real_dates() -> Iterator[None]:
    """For an import that comes late. Native code, such as pandas has, needs the real class."""
    frozen, sys.modules["datetime"] = sys.modules["datetime"], datetime
    try:
        yield
    finally:
        sys.modules["datetime"] = frozen


def _frozen_datetime() -> type:
    real = datetime.datetime

    class LikeTheRealOne(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real)

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, real)

    members = {
        "__module__": "datetime",
        "__new__": lambda _, *fields, **named: real(*fields, **named),
        "now": staticmethod(lambda tz=None: real.fromtimestamp(time.time(), tz)),
        "utcnow": staticmethod(
            lambda: real.fromtimestamp(time.time(), datetime.timezone.utc).replace(tzinfo=None)
        ),
    }
    return LikeTheRealOne("datetime", (real,), members)
