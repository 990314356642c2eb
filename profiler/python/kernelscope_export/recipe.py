"""What `kernelscope optimize` needs to search one kernel's configs once the program has ended."""

from __future__ import annotations

import contextlib
import itertools
import re
import sys
from collections.abc import Iterator
from typing import Any

from . import winners
from .launch import Launch, Unsupported
from .owners import AutotunerOwner, InductorOwner, JitOwner, Owner
from .settings import Json

_MOST_TILES = 1000
# For these, Inductor's code is right at any block size. Other grids go with workspaces of a fixed size.
_FREE_GRIDS = ("Grid1D", "Grid2D", "Grid3D", "Grid2DWithYZOverflow")
# As in a norm's backward pass. Its workspace follows RSPLIT_SIZE, the rows that each block loops over.
_SPLIT_GRID, _SPLIT_NAMES = "MixOrderReductionGrid", {"XBLOCK", "RSPLIT_SIZE", "NUM_STAGES"}
_LARGEST_BLOCK = 65536


class _Watched(dict[str, Any]):
    """Notes which of a launch's arguments its grid function reads."""

    read: set[str]

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)


def _is_block(name: str, value: Any) -> bool:
    return bool(re.search("BLOCK|TILE", name.upper())) and type(value) is int and value > 0 and value.bit_count() == 1


class _Space:
    """`largest` has the block sizes that may change, each with its limit."""

    largest: dict[str, int]
    match: Json

    def grid(self, config: Json) -> Any:
        raise NotImplementedError

    def tiles(self, own: Json) -> Iterator[Json]:
        return _sizes(own, self.largest)


class _InductorSpace(_Space):
    def __init__(self, owner: InductorOwner, own: Json) -> None:
        from torch._inductor.runtime.hints import TRITON_MAX_BLOCK

        self.owner, tuner = owner, owner.tuner
        self.match = winners.inductor_match(tuner, owner.arguments)
        is_free = tuner.inductor_meta.get("grid_type") in _FREE_GRIDS and not tuner.custom_kernel
        # Inductor leaves masks out where a size is a multiple of its largest block.
        limits = {
            f"{axis}BLOCK": min(most, (tuner.size_hints or {}).get(axis.lower(), most))
            for axis, most in TRITON_MAX_BLOCK.items()
        }
        self.largest = {name: most for name, most in limits.items() if is_free and name in own}

    def tiles(self, own: Json) -> Iterator[Json]:
        if self.owner.tuner.inductor_meta.get("grid_type") != _SPLIT_GRID or not own.keys() >= _SPLIT_NAMES:
            return super().tiles(own)
        rows = own["RSPLIT_SIZE"]
        return (
            blocks | {"NUM_STAGES": stages}
            for blocks in _sizes(own, {"XBLOCK": rows})
            for stages in sorted({1, 2, 3, 4, own["NUM_STAGES"]})
            if stages * blocks["XBLOCK"] <= rows or stages == own["NUM_STAGES"]
        )

    def grid(self, config: Json) -> Any:
        import triton

        blocks = {name: value for name, value in config.items() if name not in winners.OPTIONS}
        return self.owner.tuner._interpret_args_grid(self.owner.arguments, triton.Config(blocks))[1]


class _JitSpace(_Space):
    """A block size changes only where its author lets it: it is the autotuner's to choose, or the grid follows it."""

    def __init__(self, owner: JitOwner, launch: Launch, own: Json, derives_constants: bool) -> None:
        self.named = dict(zip(launch.kernel.src.signature, launch.values, strict=True))
        self.given_grid = owner.named["grid"]
        self.match = winners.jit_match(launch.kernel.src.fn, self.named)
        if isinstance(owner, AutotunerOwner):
            if any(config.pre_hook for config in owner.tuner.configs):
                raise Unsupported("its configs have a pre_hook, which a search cannot run")
            free = set(own)
            self.match["constants"] = {name: one for name, one in self.match["constants"].items() if name not in own}
        else:
            watched = _Watched(self.named)
            free = watched.read = set()
            if callable(self.given_grid):
                self.given_grid(watched)
        free &= set() if derives_constants else set(own)
        self.largest = {name: _LARGEST_BLOCK for name in own if name in free and _is_block(name, own[name])}

    def grid(self, config: Json) -> Any:
        return self.given_grid(self.named | config) if callable(self.given_grid) else self.given_grid


def _sizes(own: Json, largest: dict[str, int]) -> Iterator[Json]:
    """Powers of two about the program's own, as far out as keeps their product small."""
    reach = max(one for one in range(7) if (2 * one + 1) ** len(largest) <= _MOST_TILES)
    axes = [
        sorted({max(1, min(max(most, own[name]), own[name] * 2**step // 2**reach)) for step in range(2 * reach + 1)})
        for name, most in largest.items()
    ]
    return (dict(zip(largest, sizes, strict=True)) for sizes in itertools.product(*axes))


def recipe(owner: Owner, launch: Launch, derives_constants: bool) -> Json:
    """`derives_constants` says that triton.heuristics may compute other constants from the block sizes."""
    own = owner.chosen(launch.kernel)
    space: _Space
    if isinstance(owner, InductorOwner):
        space = _InductorSpace(owner, own)
    elif isinstance(owner, JitOwner):
        space = _JitSpace(owner, launch, own, derives_constants)
    else:
        raise Unsupported("it is launched as a compiled kernel, so no other config could be put in its place")
    tiles = []
    for blocks in space.tiles(own):
        with contextlib.suppress(Exception):  # A size that the program's grid function refuses.
            tiles.append({"blocks": blocks, "grid": [*map(int, space.grid(own | blocks)), 1, 1][:3]})
    ttir = launch.kernel.asm.get("ttir", "")
    return {
        "format": "kernelscope-recipe",
        "version": 1,
        "python": sys.executable,
        "users": isinstance(owner, JitOwner),
        "match": space.match,
        "own": own,
        "pipelines": "scf.for" in ttir and "tt.dot" in ttir,  # Triton's stages apply to loops that feed a product.
        "tiles": tiles,
        "listed": owner.candidates(),
    }
