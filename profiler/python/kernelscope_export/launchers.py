"""Triton runs a C compiler for each kernel's launcher, one after another, and a compiled graph loads dozens at once."""

from __future__ import annotations

from typing import Any

from . import background


def build_ahead(launcher_type: Any) -> None:
    """Builds them side by side. The first use of one waits for it, and raises what building it raised."""
    build = launcher_type.__init__

    def built(*arguments: Any, **keywords: Any) -> dict[str, Any]:
        twin = object.__new__(launcher_type)
        build(twin, *arguments, **keywords)
        return dict(vars(twin))

    def begin(launcher: Any, /, *arguments: Any, **keywords: Any) -> None:
        launcher._building = background.start(built, *arguments, **keywords)

    def missing(launcher: Any, name: str) -> Any:
        if "_building" in vars(launcher):
            vars(launcher).update(launcher._building())
        return object.__getattribute__(launcher, name)

    launcher_type.__init__, launcher_type.__getattr__ = begin, missing
