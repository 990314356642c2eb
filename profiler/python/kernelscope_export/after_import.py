"""Runs a function on a module as soon as the program has imported it."""

from __future__ import annotations

import importlib.machinery
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

Patch = Callable[[Any], None]
OnFailure = Callable[[str, Exception], None]


def _run(patch: Patch, on_failure: OnFailure, module: ModuleType) -> None:
    try:
        patch(module)
    except Exception as error:
        on_failure(module.__name__, error)


class _Finder:
    def __init__(self) -> None:
        self.patches: dict[str, list[tuple[Patch, OnFailure]]] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self.patches:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next((found for found in specs if found is not None), None)
        if spec is None or spec.loader is None:
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            for patch, on_failure in self.patches[name]:
                _run(patch, on_failure, module)

        loader.exec_module = execute_and_patch
        return spec


_finder = _Finder()


def after_import(patches: dict[str, Patch], on_failure: OnFailure) -> None:
    """Patches of one module run in the order in which they were given."""
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    for name, patch in patches.items():
        _finder.patches.setdefault(name, []).append((patch, on_failure))


def if_imported(patches: dict[str, Patch], on_failure: OnFailure) -> None:
    """For a program that is under way."""
    for name, patch in patches.items():
        if name in sys.modules:
            _run(patch, on_failure, sys.modules[name])
