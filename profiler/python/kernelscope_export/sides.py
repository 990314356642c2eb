"""Switches a running program between its own configs and the winners."""

from __future__ import annotations

import collections
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import background, winners
from .settings import Json


@dataclass
class _Spare:
    """An attribute's value on the side that is not in use."""

    holder: Any
    name: str
    value: Any


class Sides:
    """Each framework keeps a kernel's choice in one attribute, so a switch only exchanges those."""

    def __init__(self) -> None:
        # By autotuner, then by its key: what a winner is matched on, and the configs that it chose among.
        self.choices: dict[int, dict[Any, tuple[Json, list[Any]]]] = collections.defaultdict(dict)
        self.spares: list[_Spare] = []
        self.winners: list[Json] = []
        self.is_tuned = self.is_patched = False

    def note_choice(self, tuner: Any, arguments: tuple[Any, ...], keywords: Json) -> None:
        """After each launch through triton.autotune. Only the launch that made a key has its arguments."""
        known = self.choices[id(tuner)]
        key = next(reversed(tuner.cache), None)
        if key is None or key in known:
            return
        tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
        try:
            known[key] = winners.autotuner_match(tuner, tuner.nargs | keywords), list(tuner.prune_configs(keywords))
        finally:
            tuner.nargs = None

    def prepare(self, listed: list[Json], kernels: Iterable[Any]) -> None:
        """Loads the winners of these kernels, in place of any earlier ones."""
        self.switch(is_tuned=False)
        self.spares, self.winners = [], listed
        winners.WINNERS[:] = listed
        inductors = []
        for kernel in kernels:
            if hasattr(kernel, "inductor_meta"):
                inductors.append(kernel)
            elif len(getattr(kernel, "configs", ())) > 1:
                self.prepare_autotuner(kernel)
            else:
                self.prepare_direct(winners.jit_function(kernel))
        self.prepare_inductors(inductors)

    def patch_compiling(self) -> None:
        if not self.is_patched:
            winners.patch_jit(sys.modules["triton.runtime.jit"])
        self.is_patched = True

    def add(self, holder: Any, name: str, tuned: Any) -> None:
        self.spares.append(_Spare(holder, name, tuned))

    def prepare_inductors(self, tuners: list[Any]) -> None:
        """They compile side by side, since the program waits for them."""
        tuners = [tuner for tuner in tuners if not getattr(tuner, "_plugins", ())]
        for tuner in tuners:
            winners.inductor_function(tuner)  # It may import a module.
        compiling = [background.start(winners.inductor_winner, tuner, ()) for tuner in tuners]
        for tuner, result in zip(tuners, compiling, strict=True):
            compiled = result()
            if compiled is None:
                continue
            self.add(tuner, "launchers", [winners.launcher_of(tuner, compiled)])
            if hasattr(tuner, "_cached_launcher"):
                self.add(tuner, "_cached_launcher", None)

    def prepare_autotuner(self, tuner: Any) -> None:
        vars(winners.jit_function(tuner)).setdefault("_fallbacks", [])
        self.patch_compiling()
        tuned = {key: winners.autotuner_config(tuner, *choice) for key, choice in self.choices[id(tuner)].items()}
        self.add(tuner, "cache", tuner.cache | {key: config for key, config in tuned.items() if config is not None})

    def prepare_direct(self, function: Any) -> None:
        self.patch_compiling()
        self.add(function, "device_caches", collections.defaultdict(function.create_binder))

    def switch(self, is_tuned: bool) -> None:
        winners.WINNERS[:] = self.winners if is_tuned else []
        if is_tuned == self.is_tuned:
            return
        self.is_tuned = is_tuned
        for spare in self.spares:
            in_use = getattr(spare.holder, spare.name)
            setattr(spare.holder, spare.name, spare.value)
            spare.value = in_use
