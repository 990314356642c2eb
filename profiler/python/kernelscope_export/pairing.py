"""Times a program's steps while it alternates between its own configs and the winners."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from typing import Any

from .settings import Json
from .sides import Sides

# The GPU has been idle, and the recorder has only just stopped. `optimize` asks for as many steps more.
WARMING_STEPS = 6


def _turns() -> Iterator[bool]:
    """Each pair in an order of its own, or work on every second step would always fall to one side.

    Every rank draws the same orders.
    """
    chance = random.Random(0)
    while True:
        yield from chance.sample((False, True), 2)


class Pairing:
    def __init__(self, sides: Sides) -> None:
        self.sides, self.turns = sides, _turns()
        self.marks: list[tuple[Any, bool]] = []

    def begin_step(self) -> None:
        """The mark goes on the GPU's queue, so the host may be any number of steps ahead."""
        import torch

        is_tuned = next(self.turns)
        self.sides.switch(is_tuned)
        event = torch.cuda.Event(enable_timing=True)
        event.record()
        self.marks.append((event, is_tuned))

    def times(self) -> Json:
        """The steps of each side, in nanoseconds. Those at one position are a pair."""
        times: dict[bool, list[float]] = {False: [], True: []}
        for (begin, is_tuned), (end, _) in itertools.pairwise(self.marks[WARMING_STEPS:]):
            end.synchronize()
            times[is_tuned].append(begin.elapsed_time(end) * 1e6)
        pairs = min(map(len, times.values()))
        return {"own": times[False][:pairs], "tuned": times[True][:pairs]}
