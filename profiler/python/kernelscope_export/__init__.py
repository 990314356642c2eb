"""Writes the Triton kernels that this interpreter launches as a Kernelscope workload.

`kernelscope export` starts it; `record --operators`, `optimize` and `apply` each start a part.
Nothing here imports PyTorch or Triton before the program does.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
from pathlib import Path

from . import operators, session, winners
from .after_import import after_import
from .hooks import Hooks
from .settings import Settings
from .trial import Trial
from .writer import Writer


def _complain(what: str, error: Exception) -> None:
    print(f"kernelscope: {what}: {error}", file=sys.stderr)


def _apply(module: Path) -> None:
    """Takes only the list from the module, since the hooks in it may be those of an earlier release."""
    listed = module.read_text(encoding="utf-8").partition("json.loads(r'''")[2].partition("'''")[0]
    winners.WINNERS[:] = json.loads(listed)
    after_import(dict(winners.PATCHES), _complain)


def _leave_mark(path: str) -> None:
    """Tells the command that the hooks reached the program. On another machine there may be no such directory."""
    with contextlib.suppress(OSError):
        Path(path).touch()


def install() -> None:
    if mark := os.environ.get("KERNELSCOPE_TRITON_MARK"):
        after_import({"triton": lambda _: _leave_mark(mark)}, _complain)
    if os.environ.get(operators.SWITCH):
        after_import(
            {"torch": lambda torch: operators.Operators(torch).start()},
            lambda _, error: _complain("operators are not recorded", error),
        )
    hooks = None
    if text := os.environ.get("KERNELSCOPE_EXPORT"):
        settings = Settings.parse(text)
        hooks = Hooks(settings, Writer(settings))
    if socket := os.environ.get(session.SWITCH):  # The other hooks go round these.
        after_import(session.Session(Path(socket), Trial(hooks)).patches(), _complain)
    if os.environ.get(winners.SWITCH, "").endswith(".py"):
        _apply(Path(os.environ[winners.SWITCH]))
    if hooks is not None:
        after_import(hooks.patches(), hooks.report_unsupported)
