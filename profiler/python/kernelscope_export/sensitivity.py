"""How large the terms of a kernel's sums are, from how far its outputs move when its inputs are nudged."""

from __future__ import annotations

import re
from typing import Any

_NUDGE_BITS = 6  # A part in 64, which bf16 can still hold.
_MANTISSA_BITS = {"float64": 52, "float32": 23, "float16": 10, "bfloat16": 7}
_MOST_SAMPLES = 1_000_000


def applies_to(ttir: str) -> bool:
    """Other numbers must not lead the kernel to other addresses, to an assertion, or into a loop with no end."""
    sums = re.search(r"tt\.(reduce|dot|scan|atomic_rmw)", ttir)
    return sums is not None and not re.search(r"fpto[su]i|float2u?(int|ll)|scf\.while|cf\.cond_br|tt\.assert", ttir)


def nudged(data: Any, dtype: Any) -> Any:
    """One bit of each finite, non-zero number is flipped, which moves some up and some down."""
    import torch

    mantissa = _MANTISSA_BITS.get(str(dtype).removeprefix("torch."))
    if mantissa is None or len(data) < dtype.itemsize:
        return data
    result = data.clone()
    numbers = result[: len(data) - len(data) % dtype.itemsize].view(dtype)
    bits = numbers.view(getattr(torch, f"int{8 * dtype.itemsize}"))
    bits ^= (numbers.isfinite() & (numbers != 0)).to(bits.dtype) << (mantissa - _NUDGE_BITS)
    return result


def term_size(exact: Any, moved: Any) -> float:
    """About the root of the sum of the squares of the terms of a typical element."""
    step = max(1, len(exact) // _MOST_SAMPLES) | 1
    shifts = (moved[::step].double() - exact[::step].double()).abs()
    shifts = shifts[shifts.isfinite() & (shifts != 0)]
    return float(shifts.median()) * (1 << _NUDGE_BITS) if len(shifts) else 0
