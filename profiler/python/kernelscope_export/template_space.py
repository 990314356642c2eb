"""Which configs of Inductor's matrix template are worth compiling for a product."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .settings import Json

NAMES = ("BLOCK_M", "BLOCK_N", "BLOCK_K", "num_stages", "num_warps")
_SMALLEST_BLOCK, _LARGEST_BLOCK = 16, 256
_MOST_STAGES = 8
_MOST_SUMS_IN_A_THREAD = 128  # With more, it spills.
_MOST_COST = 2  # Over the least. On an H200, no product of several waves had a dearer config as its best.


@dataclass(frozen=True)
class TemplateSpace:
    batch: int
    sizes: tuple[int, int, int]  # M, N and K.
    element_bytes: int
    multiprocessors: int
    shared_bytes: int  # That one block may have.
    most_warps: int = 8

    def blocks(self, config: Json) -> int:
        rows, columns, _ = self.sizes
        return int(self.batch * math.ceil(rows / config["BLOCK_M"]) * math.ceil(columns / config["BLOCK_N"]))

    def fits_shared_memory(self, config: Json) -> bool:
        rows, columns, depth, stages, _ = (config[name] for name in NAMES)
        return bool((rows + columns) * depth * stages * self.element_bytes <= self.shared_bytes)

    def fits(self, config: Json) -> bool:
        rows, columns, depth, stages, warps = (config[name] for name in NAMES)
        for block, size in zip((rows, columns, depth), self.sizes, strict=True):
            if not _SMALLEST_BLOCK <= block <= min(_LARGEST_BLOCK, max(_SMALLEST_BLOCK, 2 * size - 1)):
                return False
        return bool(
            2 <= stages <= _MOST_STAGES
            and 1 <= warps <= self.most_warps
            and self.fits_shared_memory(config)
            and 2 <= rows * columns / (32 * warps) <= _MOST_SUMS_IN_A_THREAD
        )

    def cost(self, config: Json) -> float:
        """A rough guide, in no unit. A block's time goes to its loads, its sums, and each turn of its loop."""
        rows, columns, depth = (config[name] for name in NAMES[:3])
        waves = math.ceil(self.blocks(config) / self.multiprocessors)
        return float(waves * (max(rows + columns, rows * columns / 64) + 2048 / depth))

    def contenders(self, configs: list[Json]) -> list[Json]:
        """Those that could win, the likeliest first."""
        fitting = sorted(filter(self.fits_shared_memory, configs), key=self.cost)
        if not fitting or self.blocks(fitting[0]) <= self.multiprocessors:
            return fitting  # In a single wave, latency counts for more than the cost knows.
        return [config for config in fitting if self.cost(config) <= _MOST_COST * self.cost(fitting[0])]

    def neighbours(self, centre: Json) -> list[Json]:
        """One doubling, halving or stage away; and a deeper block with fewer stages, or the reverse."""
        moves: list[dict[str, float]] = [
            {name: centre[name] * factor} for name in NAMES if name != "num_stages" for factor in (2, 0.5)
        ]
        moves += [{"num_stages": centre["num_stages"] + step} for step in (1, -1)]
        moves += [{"BLOCK_K": centre["BLOCK_K"] * 2, "num_stages": max(2, centre["num_stages"] - 2)}]
        moves += [{"BLOCK_K": centre["BLOCK_K"] / 2, "num_stages": centre["num_stages"] + 2}]
        configs = (centre | {name: int(value) for name, value in move.items()} for move in moves)
        return list(filter(self.fits, configs))
