"""Copies of the calls that the tests make, to be timed later."""

from __future__ import annotations

import base64
import collections
import contextlib
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..recording.answers import Call
from ..recording.names import Names
from ..recording.sampler import Sampler
from .messages import Message

_LARGEST_CALL, _ROOM = 1_500_000, 30_000_000


class Samples:
    def __init__(self, is_own: Callable[[str], bool], say: Callable[[Message], None]) -> None:
        self._names, self._say, self._room = Names(is_own), say, _ROOM
        self._samplers: dict[str, Sampler] = collections.defaultdict(Sampler)
        self._counts: collections.Counter[str] = collections.Counter()

    def enter(self, frame: FrameType, function: str, arguments: dict[str, Any]) -> None:
        self._counts[function] += 1
        weight = self._samplers[function].weight(self._counts[function], frame)
        if weight and self._room > 0:
            with contextlib.suppress(Exception):
                data = Call(arguments, self._names, frame.f_code.co_names, _LARGEST_CALL).data()
                self._room -= len(data)
                copy = base64.b64encode(data).decode()
                self._say({"kind": "sample", "name": function, "copy": copy, "weight": weight})
