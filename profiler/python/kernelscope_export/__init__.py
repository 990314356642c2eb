"""Writes the Triton kernels that this interpreter launches as a Kernelscope workload.

`kernelscope export` starts it; `record --operators` and `apply` each start a part.
Nothing here imports PyTorch or Triton before the program does.
"""

from __future__ import annotations

import os
import sys
import types
from pathlib import Path

from . import operators, winners
from .after_import import after_import
from .hooks import Hooks
from .settings import Settings
from .writer import Writer


def _apply(path: Path) -> None:
    module = types.ModuleType(path.stem)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    after_import(module.PATCHES, lambda name, error: print(f"kernelscope: {name}: {error}", file=sys.stderr))


def install() -> None:
    if os.environ.get(winners.SWITCH, "").endswith(".py"):
        _apply(Path(os.environ[winners.SWITCH]))
    if os.environ.get(operators.SWITCH):
        after_import(
            {"torch": lambda torch: operators.Operators(torch).start()},
            lambda _, error: print(f"kernelscope: operators are not recorded: {error}", file=sys.stderr),
        )
    text = os.environ.get("KERNELSCOPE_EXPORT")
    if not text:
        return
    settings = Settings.parse(text)
    hooks = Hooks(settings, Writer(settings))
    if settings.searched is not None:
        hooks.writer.write_when_ended()
    after_import(hooks.patches(), hooks.report_unsupported)
