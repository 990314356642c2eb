"""TMA descriptors that a program makes on the host, and passes to a kernel."""

from __future__ import annotations

import copy
from typing import Any

from .settings import Json

# Triton numbers the types as the device does. These are the ones that the driver numbers otherwise.
_DRIVERS_TYPES = {8: 10, 9: 8, 10: 9}


def is_descriptor(value: Any) -> bool:
    return hasattr(value, "block_shape") and hasattr(value, "base")


def tensor_in(value: Any) -> Any:
    """What a descriptor describes, or what triton.reinterpret() gave another type; else the value itself."""
    while is_descriptor(value) or type(value).__name__ == "TensorWrapper":
        value = value.base
    return value


def with_base(descriptor: Any, base: Any) -> Any:
    changed = copy.copy(descriptor)
    changed.base, changed.block_shape = base, list(descriptor.block_shape)
    return changed


def layout_of(compiled: Json) -> Json:
    """A workload's "tensor_map", from what Triton chose for one descriptor as it compiled."""
    element_type = _DRIVERS_TYPES.get(compiled["elem_type"], compiled["elem_type"])
    return {"box": list(compiled["block_size"]), "element_type": element_type, "swizzle": compiled["swizzle"]}


def is_plain(descriptor: Any, compiled: Json) -> bool:
    """Whether it moves whole elements of its tensor in tiles, as they are."""
    converts = (
        compiled.get("fp4_padded") or compiled.get("is_im2col") or getattr(descriptor, "round_f32_to_tf32", False)
    )
    return not converts and compiled["elem_size"] == tensor_in(descriptor).element_size()


def blocks_after_hook(config: Any, named: Json) -> Json | None:
    """Each descriptor's block shape, once a triton.Config's pre_hook has run; or nothing, if the hook does more.

    The hook gets tensors with no data, so it cannot change the program's.
    """
    import torch

    def stand_in(value: Any) -> Any:
        if is_descriptor(value):
            return with_base(value, stand_in(value.base))
        return torch.empty_like(value, device="meta") if torch.is_tensor(value) else value

    def all_but_blocks(value: Any) -> Any:
        if is_descriptor(value):
            return list(value.shape), list(value.strides), all_but_blocks(value.base)
        return (id(value), value._version) if torch.is_tensor(value) else None

    with torch.inference_mode(False):
        given = {name: stand_in(value) for name, value in named.items()}
        before = list(map(all_but_blocks, given.values()))
        if config.pre_hook is not None:
            config.pre_hook(given | config.all_kwargs())
        if list(map(all_but_blocks, given.values())) != before:
            return None
    return {name: list(value.block_shape) for name, value in given.items() if is_descriptor(value)}
