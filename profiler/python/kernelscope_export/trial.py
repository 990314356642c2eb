"""What `kernelscope optimize` has a held program do. A method that takes an order is named as the order is."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

from . import background, device_memory, winners
from .after_import import if_imported
from .hooks import Hooks
from .pairing import Pairing
from .settings import Json, Settings
from .sides import Sides
from .writer import Writer


def _relaunch(kernels: Iterable[Any]) -> None:
    """Gives Inductor's kernels new launchers for the configs in use: Triton's while the hooks are in, else its own."""
    compiling = []
    for tuner in kernels:
        if hasattr(tuner, "inductor_meta") and len(tuner.launchers) == 1:
            with contextlib.suppress(Exception):  # It keeps the launcher that it has.
                winners.inductor_function(tuner)
                compiling.append((tuner, background.start(tuner._precompile_config, tuner.launchers[0].config)))
    for tuner, compiled in compiling:
        with contextlib.suppress(Exception):
            tuner.launchers, tuner._cached_launcher = [winners.launcher_of(tuner, compiled())], None


class Trial:
    def __init__(self, hooks: Hooks | None) -> None:
        """`hooks` are those of an export that began with the program."""
        self.hooks = hooks
        self.kernels: dict[int, Any] = {}  # All that the program has launched, by their identity.
        self.sides = Sides()
        self.pairing: Pairing | None = None

    def note_launch(self, kernel: Any, arguments: tuple[Any, ...], keywords: Json) -> None:
        self.kernels[id(kernel)] = kernel
        if hasattr(kernel, "prune_configs") and not winners.unchecked_version():
            self.sides.note_choice(kernel, arguments, keywords)

    def begin_step(self) -> None:
        if self.pairing is not None:
            self.pairing.begin_step()

    def abandon(self) -> None:
        self.pairing = None
        self.sides.switch(is_tuned=False)
        self.remove_hooks()

    def remove_hooks(self) -> None:
        hooks, self.hooks = self.hooks, None
        if hooks is not None:
            hooks.remove()
            _relaunch(() if winners.unchecked_version() else self.kernels.values())

    # The orders.

    def export(self, order: Json) -> None:
        settings = Settings.parse(order["settings"])
        self.hooks = hooks = Hooks(settings, Writer(settings))
        if reason := winners.unchecked_version():
            hooks.writer.complain(f"No kernel was searched: {reason}.")
            return
        if_imported(hooks.patches(), hooks.report_unsupported)
        _relaunch(self.kernels.values())
        for kernel in self.kernels.values():
            if not hasattr(kernel, "inductor_meta"):
                for binaries, *_ in winners.jit_function(kernel).device_caches.values():
                    hooks.kernels |= {binary.function: binary for binary in binaries.values()}

    def finish_export(self, _order: Json) -> None:
        self.remove_hooks()

    def rest(self, _order: Json) -> Json:
        """Leaves the GPU to the search. All ranks are held by now, so no collective waits for one."""
        import torch

        torch.cuda.synchronize()
        torch.cuda.empty_cache()
        free_bytes = torch.cuda.mem_get_info()[0] if device_memory.admits_other_processes() else 0
        return {"gpu": str(torch.cuda.get_device_properties().uuid), "free_bytes": free_bytes}

    def use(self, order: Json) -> None:
        self.sides.prepare(order["winners"], self.kernels.values())
        self.sides.switch(is_tuned=True)

    def pair(self, order: Json) -> None:
        self.pairing = Pairing(self.sides, order["steps"])
        self.pairing.begin_step()

    def times(self, _order: Json) -> Json:
        pairing, self.pairing = self.pairing, None
        return pairing.times() if pairing is not None else {}
