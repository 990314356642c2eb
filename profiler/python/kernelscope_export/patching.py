"""Changes to the functions of PyTorch and Triton that can be taken back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


class Patches:
    def __init__(self) -> None:
        self.replaced: list[tuple[Any, str, Any, Any]] = []
        self.is_undone = False

    def put(self, holder: Any, name: str, value: Any) -> None:
        self.replaced.append((holder, name, vars(holder).get(name), value))
        setattr(holder, name, value)

    def wrap(self, holder: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """`wrapper` gets the original first."""
        original = getattr(holder, name)

        @functools.wraps(original)
        def wrapped(*arguments: Any, **keywords: Any) -> Any:
            if self.is_undone:
                return original(*arguments, **keywords)
            return wrapper(original, *arguments, **keywords)

        self.put(holder, name, wrapped)

    def undo(self) -> None:
        """A wrapper that the program has since wrapped in turn must stay, and only passes its calls on."""
        self.is_undone = True
        while self.replaced:
            holder, name, original, value = self.replaced.pop()
            if vars(holder).get(name) is not value:
                continue
            if original is None:
                delattr(holder, name)
            else:
                setattr(holder, name, original)
