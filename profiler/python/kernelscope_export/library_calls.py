"""The work of a compiled graph that is not Triton's: matrix products, attention and other ATen operators."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from .history import Touch, touch_of


def _tensors(value: Any) -> Iterator[Any]:
    import torch

    if isinstance(value, (tuple, list)):
        for item in value:
            yield from _tensors(item)
    elif isinstance(value, torch.Tensor) and value.is_cuda and value.numel():
        yield value


def _touches(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> list[Touch]:
    name = getattr(function, "__name__", "").partition(".")[0]
    outputs = list(_tensors(result))
    if not outputs or "empty" in name:
        return []
    inputs = list(_tensors([arguments, [value for key, value in keywords.items() if key != "out"]]))
    if "out" not in keywords and not name.endswith("_"):  # Then a result in an input's memory is only a view.
        storages = {one.untyped_storage().data_ptr() for one in inputs}
        outputs = [one for one in outputs if one.untyped_storage().data_ptr() not in storages]
    return [touch_of(one, False) for one in inputs if outputs] + [touch_of(one, True) for one in outputs]


@functools.cache
def _mode() -> Any:
    from torch.overrides import TorchFunctionMode

    class Watching(TorchFunctionMode):  # type: ignore[misc]
        def __init__(self, note: Callable[[list[Touch]], None]) -> None:
            super().__init__()
            self.note = note

        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = function(*args, **(kwargs or {}))
            with contextlib.suppress(Exception):  # A sparse or nested tensor has no one range of addresses.
                self.note(_touches(function, args, kwargs or {}, result))
            return result

    return Watching


def watching(note: Callable[[list[Touch]], None]) -> Any:
    """A context in which `note` gets what each call of PyTorch's reads and writes on the GPU."""
    return _mode()(note)
