"""What `kernelscope optimize` needs to search one kernel's configs once the program has ended."""

from __future__ import annotations

import contextlib
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from . import descriptors, winners
from .launch import Launch, Unsupported
from .owners import AutotunerOwner, InductorOwner, JitOwner, Owner
from .settings import Json

_MOST_TILES = 1000


class _Space:
    """The block sizes that a kernel's framework could have chosen, and what a winner among them is matched on."""

    match: Json
    layout: Json  # Of this launch. Another may share its winner, but not its timings.

    def tiles(self, own: Json) -> Iterable[Json]:
        raise NotImplementedError

    def grid(self, config: Json) -> Any:
        raise NotImplementedError

    def descriptor_blocks(self, config: Json) -> Json:
        """The block shapes of its TMA descriptors, where they follow the config."""
        return {}


def _read_options(function: Any, config: Json) -> Json:
    """Warps and stages that the kernel takes as arguments must stay as they are."""
    return {name: config[name] for name in winners.OPTIONS if name in function.arg_names and name in config}


class _InductorSpace(_Space):
    def __init__(self, owner: InductorOwner) -> None:
        self.tuner, self.arguments = owner.tuner, owner.arguments
        self.match = winners.inductor_match(self.tuner)
        self.layout = winners.inductor_layout(self.tuner, self.arguments)

    def tiles(self, own: Json) -> Iterable[Json]:
        free = sorted(winners.free_blocks(self.tuner) & own.keys())
        tiles = _sizes(own, [name for name in free if name != "NUM_STAGES"])
        if "NUM_STAGES" in free:
            tiles = (
                blocks | {"NUM_STAGES": stages}
                for blocks in tiles
                for stages in sorted({1, 2, 3, 4, own["NUM_STAGES"]})
                if stages * blocks["XBLOCK"] <= own["RSPLIT_SIZE"] or stages == own["NUM_STAGES"]
            )
        kept = _read_options(self.tuner.fn, own)
        return (blocks | kept for blocks in tiles if winners.inductor_config(self.tuner, own | blocks) is not None)

    def grid(self, config: Json) -> Any:
        return self.tuner._interpret_args_grid(self.arguments, winners.inductor_config(self.tuner, config))[1]


class _DirectSpace(_Space):
    """The caller chose the block sizes, and may rely on them, so only warps and stages change."""

    def __init__(self, launch: Launch, own: Json) -> None:
        source, metadata = launch.kernel.src, launch.kernel.metadata
        options = [own.get(name, getattr(metadata, name)) for name in winners.OPTIONS]
        self.launch = launch
        self.match = winners.direct_match(source.fn, source.signature, source.constants, source.attrs, options)
        self.layout = winners.jit_layout(source.fn, dict(zip(source.signature, launch.values, strict=True)))

    def tiles(self, own: Json) -> Iterable[Json]:
        return [_read_options(self.launch.kernel.src.fn, own)]

    def grid(self, config: Json) -> Any:
        return self.launch.grid


class _AutotunerSpace(_Space):
    """The program is written for the block sizes that it lists: it may size a buffer by them, or leave out a mask."""

    def __init__(self, owner: AutotunerOwner, launch: Launch, derives_constants: bool) -> None:
        self.function, self.given_grid = launch.kernel.src.fn, owner.named["grid"]
        self.named = dict(zip(launch.kernel.src.signature, launch.values, strict=True))
        self.listed = [] if derives_constants else owner.candidates()
        self.match = winners.autotuner_match(owner.tuner, owner.named)
        self.layout = winners.jit_layout(self.function, self.named)
        self.hooked = [(config, self.blocks_under(config)) for config in owner.tuner.configs if config.pre_hook]

    def blocks_under(self, config: Any) -> Json:
        has_descriptors = any(map(descriptors.is_descriptor, self.named.values()))
        blocks = descriptors.blocks_after_hook(config, self.named) if has_descriptors else None
        if blocks is None:
            raise Unsupported("its configs have a pre_hook that does more than size TMA descriptors")
        return blocks

    def descriptor_blocks(self, config: Json) -> Json:
        wanted = winners.fixed_part(self.function, config)
        for listed, blocks in self.hooked:
            if winners.fixed_part(self.function, winners.config_values(listed)) == wanted:
                return blocks
        return {}

    def tiles(self, own: Json) -> Iterable[Json]:
        names = [name for name in own if _is_block(name, own[name])] + list(_read_options(self.function, own))
        tiles: list[Json] = []
        for config in (own, *self.listed):
            blocks = {name: config.get(name) for name in names}
            is_listed = winners.fixed_part(self.function, own | blocks) == winners.fixed_part(self.function, config)
            if is_listed and blocks not in tiles:
                tiles.append(blocks)
        return tiles

    def grid(self, config: Json) -> Any:
        return self.given_grid(self.named | config) if callable(self.given_grid) else self.given_grid


def _is_block(name: str, value: Any) -> bool:
    return bool(re.search("BLOCK|TILE", name.upper())) and type(value) is int and value > 0


def _sizes(own: Json, names: list[str]) -> Iterator[Json]:
    """Powers of two about the program's own, as far out as keeps their product small."""
    reach = max(one for one in range(7) if (2 * one + 1) ** len(names) <= _MOST_TILES)
    axes = [sorted({max(1, own[name] * 2**step // 2**reach) for step in range(2 * reach + 1)}) for name in names]
    return (dict(zip(names, sizes, strict=True)) for sizes in itertools.product(*axes))


def _space_of(owner: Owner, launch: Launch, own: Json, derives_constants: bool) -> _Space:
    if reason := winners.obstacle(owner.tuner.inductor_meta if isinstance(owner, InductorOwner) else None):
        raise Unsupported(reason)
    if isinstance(owner, InductorOwner):
        return _InductorSpace(owner)
    if isinstance(owner, AutotunerOwner) and len(owner.tuner.configs) > 1:
        return _AutotunerSpace(owner, launch, derives_constants)
    if isinstance(owner, JitOwner):
        return _DirectSpace(launch, own)
    raise Unsupported("it is launched as a compiled kernel, so no other config could be put in its place")


def recipe(owner: Owner, launch: Launch, derives_constants: bool) -> Json:
    """`derives_constants` says that triton.heuristics may compute other constants from the block sizes."""
    own = owner.chosen(launch.kernel)
    space = _space_of(owner, launch, own, derives_constants)
    tiles: list[Json] = []
    for blocks in space.tiles(own):
        with contextlib.suppress(Exception):  # A size that the program's grid function refuses.
            tiles.append({"blocks": blocks, "grid": [*map(int, space.grid(own | blocks)), 1, 1][:3]})
            if shapes := space.descriptor_blocks(own | blocks):
                tiles[-1]["descriptors"] = shapes
    if not any(tile["blocks"].items() <= own.items() for tile in tiles):
        raise Unsupported("the grid of its own config cannot be worked out")
    ttir = launch.kernel.asm.get("ttir", "")
    return {
        "format": "kernelscope-recipe",
        "version": 1,
        "python": sys.executable,
        "users": isinstance(owner, JitOwner),
        "match": space.match,
        "layout": winners.digest(space.layout),
        "own": own,
        "pipelines": "scf.for" in ttir and "tt.dot" in ttir,  # Triton's stages apply to loops that feed a product.
        "tiles": tiles,
        "listed": owner.candidates(),
    }
