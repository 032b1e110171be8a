"""What crosses to a worker process by reference, and not as a copy: long arrays and callbacks.

RPyC carries the calls and counts the references. Left alone it would send every object by
reference, so values travel as a pickle, beside handles on the few objects that stay at home.
Pickles only ever pass between a process and its own child.
"""

import io
import pickle
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from avworkbench.errors import Cancelled
from avworkbench.workflow.storage.spill import SpilledArray, spill

Packed = tuple[bytes, tuple[Callable[..., Any], ...]]

# A thread that waits on RPyC can miss a reply which another thread has just read.
_one_call_at_a_time = threading.RLock()


@dataclass(frozen=True, eq=False)
class Callback:
    """A function that runs in this process, even when a worker calls it."""

    function: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


spill_in_parent = partial(spill, new_array=Callback(SpilledArray))
"""The `Keep` to give a worker, so that the arrays it makes outlive it."""


@dataclass(frozen=True, eq=False)
class _Proxy:
    """What a worker gets in place of a `Callback` or a `SpilledArray`."""

    handle: Callable[[str, Packed], Packed]

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            with _one_call_at_a_time:
                return unpack(self.handle(method, pack(arguments)))
        except EOFError:
            raise Cancelled from None

    @property
    def shape(self) -> tuple[int, ...]:
        return self._call("__getattribute__", "shape")

    def __len__(self) -> int:
        return self._call("__len__")

    def __getitem__(self, span: slice) -> Any:
        return self._call("__getitem__", span)

    def __call__(self, *arguments: Any) -> Any:
        return self._call("__call__", *arguments)

    def append(self, block: Any) -> None:
        self._call("append", block)


class _Pickler(pickle.Pickler):
    handles: list[Callable[..., Any]]

    def persistent_id(self, part: object) -> int | None:
        if not isinstance(part, _Proxy | Callback | SpilledArray):
            return None
        self.handles.append(part.handle if isinstance(part, _Proxy) else partial(_answer, part))
        return len(self.handles) - 1


class _Unpickler(pickle.Unpickler):
    handles: tuple[Any, ...]

    def persistent_load(self, index: int) -> object:
        # RPyC turns a handle that has come home back into the original.
        handle = self.handles[index]
        return handle.args[0] if type(handle) is partial else _Proxy(handle)


def pack(value: object) -> Packed:
    pickler = _Pickler(data := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.handles = []
    pickler.dump(value)
    return data.getvalue(), tuple(pickler.handles)


def unpack(packed: Packed) -> Any:
    unpickler = _Unpickler(io.BytesIO(packed[0]))
    unpickler.handles = packed[1]
    return unpickler.load()


def _answer(target: object, method: str, arguments: Packed) -> Packed:
    return pack(getattr(target, method)(*unpack(arguments)))
