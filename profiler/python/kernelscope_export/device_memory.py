"""Copies of GPU memory, each a tensor of bytes. The driver makes them, so PyTorch's snapshot sees none on the host."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from typing import Any

from .launch import Unsupported

_L2_CACHE_SIZE, _COMPUTE_MODE = 38, 20
_MOST_COPIES = 10  # Of a launch's memory while it is examined, counting the temporaries.


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: Any) -> None:
    result = getattr(_driver(), name)(*arguments)
    if result != 0:
        raise Unsupported("the GPU has no room for a copy of its arguments" if result == 2 else f"{name}: {result}")


def _copy(to: int, source: int, size: int) -> None:
    _call("cuMemcpy", ctypes.c_uint64(to), ctypes.c_uint64(source), ctypes.c_size_t(size))
    synchronize()  # PyTorch's streams do not wait for the driver's own.


def synchronize() -> None:
    _call("cuCtxSynchronize")


def _attribute(number: int) -> int:
    device, value = ctypes.c_int(), ctypes.c_int()
    _call("cuCtxGetDevice", ctypes.byref(device))
    _call("cuDeviceGetAttribute", ctypes.byref(value), number, device)
    return value.value


def cache_bytes() -> int:
    return _attribute(_L2_CACHE_SIZE)


def admits_other_processes() -> bool:
    return _attribute(_COMPUTE_MODE) == 0


def is_capturing(stream: int) -> bool:
    status = ctypes.c_int()
    failed = _driver().cuStreamIsCapturing(ctypes.c_void_p(stream), ctypes.byref(status)) != 0
    return failed or status.value != 0


def place_for(size: int, device: Any) -> Any:
    """Examining a copy is far faster on the GPU, where that has room."""
    import torch

    return device if torch.cuda.mem_get_info(device)[0] > _MOST_COPIES * size else "cpu"


def copy_of(address: int, size: int, place: Any) -> Any:
    import torch

    data = torch.empty(size, dtype=torch.uint8, device=place)
    synchronize()
    _copy(data.data_ptr(), address, size)
    return data


@contextlib.contextmanager
def uploaded(data: Any) -> Iterator[int]:
    address = ctypes.c_uint64()
    _call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(len(data)))
    try:
        synchronize()
        _copy(address.value, data.data_ptr(), len(data))
        yield address.value
    finally:
        _call("cuMemFree_v2", address)
