"""An object for where no real type fits, such as a client or a callback. It records its calls."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Generator, Iterator
from typing import Any

Record = Callable[[str, "tuple[Any, ...]", "dict[str, Any]"], None]


class StandIn:
    """What it gives depends on its seed, its place and the arguments, never on the order of use."""

    __slots__ = ("__dict__", "__weakref__", "_sr_label", "_sr_made", "_sr_record", "_sr_results")

    def __init__(
        self, label: str, record: Record, known: dict[str, Any], results: list[Callable[[], Any]]
    ) -> None:
        self._sr_label, self._sr_record = label, record
        self._sr_made, self._sr_results = dict(known), results

    def _sr_child(self, step: str) -> Any:
        if step not in self._sr_made:
            self._sr_made[step] = StandIn(self._sr_label + step, self._sr_record, {}, [])
        return self._sr_made[step]

    def __getattr__(self, name: str) -> Any:
        if name in ("__name__", "__qualname__"):
            return label_of(self)
        if name.startswith(("__", "_sr_")):
            raise AttributeError(name)
        return self._sr_child(f".{name}")

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self._sr_record(label_of(self), arguments, keywords)
        plain = repr([each for each in arguments if type(each) in (int, str, float, bool)])
        if self._sr_results:
            return self._sr_results[_roll(self._sr_label + plain) % len(self._sr_results)]()
        return self._sr_child(f"({plain[1:-1][:30]})")

    def __getitem__(self, key: Any) -> Any:
        return self._sr_child(f"[{key!r}]")

    def __setitem__(self, key: Any, value: Any) -> None:
        self._sr_record(f"{label_of(self)}.__setitem__", (key, value), {})
        self._sr_made[f"[{key!r}]"] = value

    def __contains__(self, key: Any) -> bool:
        return _roll(f"{self._sr_label}{key!r}") % 2 == 0

    def __len__(self) -> int:
        return _roll(self._sr_label) % 4

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __enter__(self) -> Any:
        self._sr_record(f"{label_of(self)}.__enter__", (), {})
        return self._sr_results[0]() if self._sr_results else self

    def __exit__(self, *_: object) -> None:
        self._sr_record(f"{label_of(self)}.__exit__", (), {})

    async def __aenter__(self) -> Any:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    def __await__(self) -> Generator[None, None, Any]:
        self._sr_record(f"await {label_of(self)}", (), {})
        yield from ()
        return self._sr_results[0]() if self._sr_results else self

    def __repr__(self) -> str:
        return f"<{label_of(self)}>"


def label_of(stand_in: StandIn) -> str:
    """A label starts with the seed, which is not for people to read."""
    return stand_in._sr_label.partition(":")[2]


def _roll(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) >> 8
