"""A pipe to another of our processes, over which long arrays and functions are lent, not copied."""

import io
import itertools
import pickle
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from avworkbench.workflow.storage.spill import SpilledArray


@dataclass(frozen=True, eq=False)
class Lent:
    """A function that stays in this process when it is sent. `SpilledArray` stay of themselves."""

    function: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


class _Borrowed:
    """What the other process gets instead: each use of it is a request."""

    def __init__(self, line: "Line", number: int) -> None:
        self.number = number
        self._ask = partial(line.ask, number)
        weakref.finalize(self, line.returned.append, number)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._ask("__getattribute__", "shape")

    def __len__(self) -> int:
        return self._ask("__len__")

    def __getitem__(self, span: slice) -> Any:
        return self._ask("__getitem__", span)

    def __call__(self, *arguments: Any) -> Any:
        return self._ask("__call__", *arguments)

    def append(self, block: Any) -> None:
        self._ask("append", block)


class Line:
    """One end. It carries pickles, but only ever between a process and its own child."""

    def __init__(self, pipe: Connection, lends: bool) -> None:
        self.pipe = pipe
        self.returned: list[int] = []
        """What the borrower has let go of, and will say so with its next request."""
        self._lends = lends
        self._lent: dict[int, object] = {}
        self._numbers = itertools.count()
        self._lock = threading.RLock()

    def send(self, *message: object) -> None:
        packer = _Packer(data := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        packer.line = self
        packer.dump(message)
        with self._lock:
            self.pipe.send_bytes(data.getbuffer())

    def receive(self) -> Any:
        unpacker = _Unpacker(io.BytesIO(self.pipe.recv_bytes()))
        unpacker.line = self
        return unpacker.load()

    def ask(self, number: int, method: str, *arguments: object) -> Any:
        with self._lock:
            returned = [self.returned.pop() for _ in range(len(self.returned))]
            self.send("request", number, method, arguments, returned)
            return self.receive()[0]

    def answer(self, number: int, method: str, arguments: tuple, returned: list[int]) -> None:
        for each in returned:
            del self._lent[each]
        self.send(getattr(self._lent[number], method)(*arguments))

    def number_of(self, thing: object) -> int | None:
        if isinstance(thing, _Borrowed):
            return thing.number
        if not (self._lends and isinstance(thing, Lent | SpilledArray)):
            return None
        self._lent[number := next(self._numbers)] = thing
        return number

    def thing_of(self, number: int) -> object:
        return self._lent[number] if self._lends else _Borrowed(self, number)


class _Packer(pickle.Pickler):
    line: Line

    def persistent_id(self, thing: object) -> int | None:
        return self.line.number_of(thing)


class _Unpacker(pickle.Unpickler):
    line: Line

    def persistent_load(self, number: int) -> object:
        return self.line.thing_of(number)
