"""Calls between the server's two processes. Both ends are our own code, so values are pickled."""

import asyncio
import contextlib
import inspect
import itertools
import logging
import pickle
import threading
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from sr_lsp.base.errors import UserError

_BROKEN = "its worker process ended. Try again; the server's log may say why."


class Link:
    """Lets the other end call the methods of `local`. Calls begin in the order they were made."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], local: object) -> None:
        self._outgoing, self._local = outgoing, local
        self._loop, self._numbers = asyncio.get_running_loop(), itertools.count()
        self._awaited: dict[int, asyncio.Future[Any]] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self.closed = asyncio.Event()
        self.remote: Any = _Remote(self._call)
        """Has the other end's methods. Each gives a future, whose cancelling stops the work."""
        # A thread, since Windows cannot wait on an inherited pipe from an event loop.
        threading.Thread(target=self._read, args=(incoming,), daemon=True).start()

    def _call(self, name: str, *arguments: Any) -> asyncio.Future[Any]:
        number, future = next(self._numbers), self._loop.create_future()
        self._awaited[number] = future
        future.add_done_callback(partial(self._forget, number))
        self._send("call", number, (name, arguments))
        if self.closed.is_set():
            future.set_exception(UserError(_BROKEN))
        return future

    def _forget(self, number: int, future: asyncio.Future[Any]) -> None:
        del self._awaited[number]
        if future.cancelled():
            self._send("cancel", number)
        else:
            future.exception()  # A caller need not wait for the outcome.

    def _send(self, kind: str, number: int, value: Any = None) -> None:
        message = pickle.dumps((kind, number, value))
        with contextlib.suppress(OSError, ValueError):  # The reader notices that the end is gone.
            self._outgoing.write(message)
            self._outgoing.flush()

    def _read(self, incoming: IO[bytes]) -> None:
        with incoming, contextlib.suppress(RuntimeError):  # The loop may have closed.
            with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    self._loop.call_soon_threadsafe(self._receive, *pickle.load(incoming))
            self._loop.call_soon_threadsafe(self.close)

    def _receive(self, kind: str, number: int, value: Any) -> None:
        if kind == "call":
            task = self._serving[number] = asyncio.create_task(self._serve(number, *value))
            task.add_done_callback(lambda _: self._serving.pop(number))
        elif kind == "cancel":
            if serving := self._serving.get(number):
                serving.cancel()
        elif (future := self._awaited.get(number)) and not future.done():
            if kind == "result":
                future.set_result(value)
            else:
                future.set_exception(UserError(value[0], cure=value[1]))

    async def _serve(self, number: int, name: str, arguments: tuple[Any, ...]) -> None:
        try:
            value = getattr(self._local, name)(*arguments)
            self._send("result", number, await value if inspect.isawaitable(value) else value)
        except UserError as error:
            self._send("error", number, (str(error), error.cure))
        except Exception as error:
            logging.exception("%s failed", name)
            fault = f"a fault of its own ({error!r}). See the server's log."
            self._send("error", number, (fault, None))

    def close(self) -> None:
        self.closed.set()
        for task in self._serving.values():
            task.cancel()
        for future in self._awaited.values():
            if not future.done():
                future.set_exception(UserError(_BROKEN))


class _Remote:
    def __init__(self, call: Callable[..., asyncio.Future[Any]]) -> None:
        self._call = call

    def __getattr__(self, name: str) -> Callable[..., asyncio.Future[Any]]:
        return partial(self._call, name)
