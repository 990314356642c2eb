"""Times a program's steps while it alternates between its own configs and the winners."""

from __future__ import annotations

import itertools
import random
import statistics
from collections.abc import Iterator
from typing import Any

from .settings import Json
from .sides import Sides
from .throttling import Throttling

# The GPU has been idle, and the recorder has only just stopped. `optimize` asks for as many steps more.
WARMING_STEPS = 6


def _turns(steps_in_turn: int) -> Iterator[bool]:
    """Each pair in an order of its own, or work on every second step would always fall to one side.

    Every rank draws the same orders.
    """
    yield from (False, True) * (WARMING_STEPS // 2)
    chance = random.Random(0)
    while True:
        for is_tuned in chance.sample((False, True), 2):
            yield from itertools.repeat(is_tuned, steps_in_turn)


class Pairing:
    def __init__(self, sides: Sides, steps_in_turn: int) -> None:
        self.sides, self.steps_in_turn, self.turns = sides, steps_in_turn, _turns(steps_in_turn)
        self.marks: list[tuple[Any, bool]] = []
        self.throttling = Throttling()

    def begin_step(self) -> None:
        """The mark goes on the GPU's queue, so the host may be any number of steps ahead."""
        import torch

        is_tuned = next(self.turns)
        self.sides.switch(is_tuned)
        event = torch.cuda.Event(enable_timing=True)
        event.record()
        self.marks.append((event, is_tuned))
        self.throttling.look()

    def times(self) -> Json:
        """The mean step of each side's turns, in nanoseconds. Those at one position are a pair.

        A capped GPU is slow for part of every second, and a median would depend on how long that part was. A turn's
        first tenth is left out, as it runs at the clock of the turn before.
        """
        steps: dict[bool, list[float]] = {False: [], True: []}
        for (begin, is_tuned), (end, _) in itertools.pairwise(self.marks[WARMING_STEPS:]):
            end.synchronize()
            self.throttling.look()
            steps[is_tuned].append(begin.elapsed_time(end) * 1e6)
        size = self.steps_in_turn
        pairs = min(map(len, steps.values())) // size
        own, tuned = (
            [statistics.fmean(steps[side][size * at + size // 10 : size * (at + 1)]) for at in range(pairs)]
            for side in (False, True)
        )
        return {"own": own, "tuned": tuned, "throttled": self.throttling.is_usual()}
