"""Whether power or heat holds the GPU's clock back, as NVML tells it."""

from __future__ import annotations

import contextlib
import ctypes
import time
from typing import Any

_POWER_CAP, _TEMPERATURE = 0x04, 0x20 | 0x40
_SECONDS_BETWEEN_LOOKS = 0.1


class Throttling:
    """Without NVML, the clock is never found held back."""

    def __init__(self) -> None:
        import torch

        self.looks: list[bool] = []
        self.next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        self.device = ctypes.c_void_p()
        self.read_reasons: Any = None
        with contextlib.suppress(Exception):
            library = ctypes.CDLL("libnvidia-ml.so.1")
            uuid = f"GPU-{torch.cuda.get_device_properties().uuid}".encode()
            if library.nvmlInit_v2() == 0 and library.nvmlDeviceGetHandleByUUID(uuid, ctypes.byref(self.device)) == 0:
                self.read_reasons = library.nvmlDeviceGetCurrentClocksThrottleReasons

    def look(self) -> None:
        """Most calls return at once."""
        if self.read_reasons is None or time.monotonic() < self.next_look:
            return
        reasons = ctypes.c_ulonglong()
        self.read_reasons(self.device, ctypes.byref(reasons))
        self.looks.append(reasons.value & (_POWER_CAP | _TEMPERATURE) != 0)
        self.next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def is_usual(self) -> bool:
        """Then the median step ran at a lowered clock."""
        return 2 * sum(self.looks) > len(self.looks)
