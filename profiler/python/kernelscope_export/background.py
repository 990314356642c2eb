"""Work on other threads of the program's process."""

from __future__ import annotations

import contextvars
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each, since a forked child has no threads."""
    return ThreadPoolExecutor()


def start(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Callable[[], Any]:
    """Returns what waits for the result. It runs in the caller's context, where Inductor may keep its settings."""
    try:
        return _pool(os.getpid()).submit(contextvars.copy_context().run, function, *arguments, **keywords).result
    except RuntimeError:  # The program's main thread has ended, and its others run on.
        return functools.cache(lambda: function(*arguments, **keywords))
