"""How long the other ranks of a program would wait for this one."""

from __future__ import annotations

import contextlib
import sys


def timeout_seconds() -> float | None:
    """The shortest of its process groups; nothing for a program that has none."""
    distributed = sys.modules.get("torch.distributed.distributed_c10d")
    if distributed is None or not distributed.is_initialized():
        return None
    timeouts = []
    for group in distributed._world.pg_map:
        for device in group._device_types:
            with contextlib.suppress(AttributeError):  # Not every back end has options.
                timeouts.append(group._get_backend(device).options._timeout)
    usual = distributed.default_pg_nccl_timeout or distributed.default_pg_timeout
    return float(min(timeouts, default=usual).total_seconds())
