"""One call of Triton's launcher, as the kernel sees it."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import descriptors
from .settings import Json

_INDUCTOR_PREFIXES = ("triton_poi_", "triton_red_", "triton_per_")


class Unsupported(Exception):
    """Why a kernel or a config cannot be exported."""


@dataclass(frozen=True)
class Argument:
    name: str
    type: str  # Triton's: "*bf16", "i32".
    value: Any
    descriptor: Json | None = None  # Where the kernel gets a TMA descriptor of the tensor: those members of its view.

    @property
    def is_tensor(self) -> bool:
        return self.type.startswith("*") and hasattr(self.value, "untyped_storage") and self.value.data_ptr() != 0

    @property
    def storage(self) -> int:
        return int(self.value.untyped_storage().data_ptr())


@dataclass(frozen=True)
class Launch:
    kernel: Any  # Triton's CompiledKernel.
    grid: tuple[int, int, int]
    values: tuple[Any, ...]  # One for each entry of the kernel's signature.

    def arguments(self) -> list[Argument]:
        """Those that the cubin takes: constants are compiled in, and tuples are flattened."""
        signature = self.kernel.src.signature
        if len(signature) != len(self.values):
            raise Unsupported("this Triton passes arguments in a way that the exporter does not know")
        folded = self.folded_names()
        pairs = zip(signature.items(), self.values, strict=True)
        layouts = iter(getattr(self.kernel.metadata, "tensordesc_meta", None) or ())
        return [
            one for (name, kind), value in pairs if name not in folded for one in _flatten(name, kind, value, layouts)
        ]

    def folded_names(self) -> set[Any]:
        """Before 3.3, Triton compiles in an integer that equals 1, or None, and yet keeps it in the signature."""
        source = self.kernel.src
        return {key for key in getattr(source, "constants", None) or () if key in source.signature}

    def layout(self) -> tuple[Any, ...]:
        """Equal for launches that do the same work on other data."""
        tensors = [value for value in map(descriptors.tensor_in, self.values) if hasattr(value, "untyped_storage")]
        storages = [tensor.untyped_storage().data_ptr() for tensor in tensors]
        # Inductor compiles static sizes and strides into its kernels, whatever shape a tensor then claims.
        is_static = self.kernel.name.startswith(_INDUCTOR_PREFIXES) and "ks0" not in self.kernel.src.signature
        views = tuple((one.numel() if is_static else (tuple(one.shape), one.stride()), one.dtype) for one in tensors)
        return (self.kernel.hash, self.grid, views, tuple(map(storages.index, storages)))

    def require_supported(self) -> None:
        metadata = self.kernel.metadata
        if getattr(metadata, "num_ctas", 1) != 1:
            raise Unsupported("it runs in clusters (num_ctas > 1), which the engine cannot launch")
        if getattr(metadata, "launch_cooperative_grid", False):
            raise Unsupported("it needs a cooperative launch, which the engine cannot make")
        for argument in self.arguments():
            if argument.is_tensor:
                if not argument.value.is_cuda:
                    raise Unsupported(f"{argument.name} is in host memory")
            elif not argument.type.startswith("*"):
                scalar_entry(argument)
            elif not hasattr(argument.value, "untyped_storage"):
                raise Unsupported(f"{argument.name} is a pointer, not a tensor, so its size is unknown")


def _flatten(name: str, kind: Any, value: Any, layouts: Iterator[Json]) -> Iterator[Argument]:
    if isinstance(kind, tuple):
        for index, (item_kind, item) in enumerate(zip(kind, value, strict=True)):
            yield from _flatten(f"{name}_{index}", item_kind, item, layouts)
    elif kind.startswith("tensordesc"):
        yield from _descriptor_arguments(name, value, next(layouts, None))
    elif kind != "constexpr":
        yield Argument(name, kind, descriptors.tensor_in(value))


def _descriptor_arguments(name: str, value: Any, compiled: Json | None) -> Iterator[Argument]:
    if compiled is None:
        raise Unsupported(f"{name} is a tensor descriptor, and this GPU has no TMA")
    if not descriptors.is_plain(value, compiled):
        raise Unsupported(f"{name} is a TMA descriptor that converts or gathers what it moves")
    view = {"shape": list(value.shape), "strides": list(value.strides), "nan_padding": value.padding == "nan"}
    yield Argument(name, "*", descriptors.tensor_in(value), view | {"tensor_map": descriptors.layout_of(compiled)})
    yield from (Argument(f"{name}_shape{axis}", "i32", size) for axis, size in enumerate(value.shape))
    yield from (Argument(f"{name}_stride{axis}", "i64", size) for axis, size in enumerate(value.strides))


_SCALAR_TYPES = {"i1": "u8", "u1": "u8", "f32": "fp32"} | {
    name: name for name in ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "fp16", "bf16", "fp32", "fp64")
}
NULL_POINTER = {"type": "u64", "value": 0}


def scalar_entry(argument: Argument) -> Json:
    """As a workload gives a scalar. What a JSON number cannot hold goes as bits."""
    if argument.type.startswith("*"):
        return NULL_POINTER  # An empty tensor.
    kind = _SCALAR_TYPES.get(argument.type)
    if kind is None:
        raise Unsupported(f"{argument.name} is a {argument.type}, which the engine cannot pass")
    if kind[0] in "iu":
        whole = int(argument.value)
        return {"type": kind, "value": whole} if abs(whole) < 2**53 else {"type": kind, "bits": f"{whole % 2**64:x}"}
    real = float(argument.value)
    if math.isfinite(real):
        return {"type": kind, "value": real}
    packed = struct.pack({"fp64": ">d", "fp16": ">e"}.get(kind, ">f"), real)
    return {"type": kind, "bits": (packed[:2] if kind == "bf16" else packed).hex()}
