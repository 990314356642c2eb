"""A captured launch in the workload format's terms."""

from __future__ import annotations

import math
from typing import Any

from .capture import Capture, Storage
from .history import span
from .launch import Argument, Unsupported
from .settings import Json

_FLOATS = {"float64": "fp64", "float32": "fp32", "float16": "fp16", "bfloat16": "bf16"}
# A few units in the last place for the 16-bit types; for the wider ones, room for another order of summation.
_RELATIVE_TOLERANCE = {"fp64": 1e-7, "fp32": 1e-4, "fp16": 4e-3, "bf16": 2e-2}
# Of the size of a sum's terms. Another order of adding stays far below it, and one missed term in a million far above.
_SUMMING_ERROR = {"fp64": 1e-10, "fp32": 1e-4}


def type_name(dtype: Any) -> str:
    """A type that the engine does not know, such as fp8, is compared bit for bit."""
    name = str(dtype).removeprefix("torch.")
    if name not in _FLOATS and dtype.itemsize > 8:
        raise Unsupported(f"it takes a tensor of {name}")
    return _FLOATS.get(name) or f"{'i' if name.startswith('int') else 'u'}{8 * dtype.itemsize}"


def view_entry(argument: Argument, storage: Storage, buffer: str) -> Json:
    tensor, size = argument.value, storage.dtype.itemsize
    offset, remainder = divmod(tensor.data_ptr() - storage.address, size)
    if remainder:
        raise Unsupported(f"{argument.name} views another argument's memory as a narrower type, off its alignment")
    entry = {"buffer": buffer, "access": storage.access, "offset": offset}
    if argument.descriptor is not None:
        if tensor.element_size() != size:
            raise Unsupported(f"{argument.name} is a TMA descriptor of another argument's memory, as another type")
        return entry | argument.descriptor
    if tensor.element_size() != size:
        return entry | {"shape": [max(1, span(tensor) * tensor.element_size() // size)]}
    return entry | {"shape": list(tensor.shape) or [1], "strides": list(tensor.stride()) or [1]}


def tolerance(capture: Capture, storage: Storage) -> Json:
    """The absolute part follows the output's own size: a fixed one would pass any gradient."""
    own = type_name(storage.dtype)
    if own not in _RELATIVE_TOLERANCE or storage.expected is None:
        return {"rtol": 0, "atol": 0}
    relative = _RELATIVE_TOLERANCE[own]
    coarsest = max(_RELATIVE_TOLERANCE.get(type_name(one.value.dtype), 0) for one in capture.tensors)
    if uses_matrix_units(capture) and own != "fp64":
        coarsest = max(coarsest, _RELATIVE_TOLERANCE["fp16"])  # tf32 has fp16's mantissa.
    # Configs of one kernel round alike; an eager function may round its intermediate results.
    relative = max(relative, coarsest if capture.eager is not None else coarsest / 10)
    elements = storage.elements(storage.expected)
    sample = elements[:: max(1, len(elements) // 1_000_000) | 1].double()
    sample = sample[sample.isfinite() & (sample != 0)].abs()
    by_size = relative * float(sample.median()) if len(sample) else 0
    return {
        "rtol": relative,
        "atol": max(by_size, _SUMMING_ERROR["fp64" if own == "fp64" else "fp32"] * storage.term_size),
    }


def uses_matrix_units(capture: Capture) -> bool:
    return "tt.dot" in capture.launch.kernel.asm.get("ttir", "")


def moved_bytes(capture: Capture) -> float:
    """Each distinct view that is read, once, and each element that is written."""
    if capture.owner.stated_bytes:
        return capture.owner.stated_bytes
    total = 0
    for storage in capture.storages.values():
        sizes: dict[str, dict[Any, int]] = {"read": {}, "written": {}}
        for view in storage.views:
            tensor = view.value
            size = min(tensor.numel(), span(tensor)) * tensor.element_size()
            if view.name in capture.read or not capture.traced:
                sizes["read"][tensor.data_ptr(), size] = size
            if view.name in capture.written or (not capture.traced and storage.access != "in"):
                sizes["written"][tensor.data_ptr(), size] = size
        read, written = (min(sum(one.values()), len(storage.before)) for one in sizes.values())
        if storage.access != "scratch":
            total += read + (written if storage.written_bytes is None else storage.written_bytes)
    return total


def flops(capture: Capture) -> float | None:
    """Inductor's figure, or that of a kernel that uses the matrix units on the shapes of one matrix product."""
    if capture.owner.stated_flops or not uses_matrix_units(capture):
        return capture.owner.stated_flops
    matrices = [one for one in capture.tensors if one.value.dim() >= 2]
    inputs = [one.value.shape for one in matrices if one.name not in capture.written]
    outputs = [one.value.shape for one in matrices if one.name in capture.written]
    if len(inputs) != 2 or len(outputs) != 1:
        return None
    rows, columns = outputs[0][-2:]
    inner = inputs[0][-2] * inputs[0][-1] // rows
    fits = sorted(inputs[0][-2:]) == sorted((rows, inner)) and sorted(inputs[1][-2:]) == sorted((inner, columns))
    return 2.0 * math.prod(outputs[0]) * inner if fits else None


def dimensions(capture: Capture) -> Json:
    """What tells this launch from the kernel's others, for people: its first integer arguments, else a shape."""
    sizes = {
        one.name: int(one.value)
        for one in capture.launch.arguments()
        if one.type in ("i32", "i64") and "stride" not in one.name.lower() and "seed" not in one.name.lower()
    }
    if sizes or not capture.tensors:
        return dict(list(sizes.items())[:4])
    return {capture.tensors[0].name: "x".join(map(str, capture.tensors[0].value.shape)) or "1"}
