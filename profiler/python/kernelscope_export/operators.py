"""For `record --operators`: makes PyTorch tell the recorder of each operator.

NVTX ranges give their times, on the recorder's own clock. The execution trace gives their inputs' types, and the two
are joined by each call's id. Both stream, so a program that is killed keeps them.
"""

from __future__ import annotations

import atexit
import functools
import os
import threading
import time
from collections.abc import Callable
from typing import Any

SWITCH = "KERNELSCOPE_RECORD_OPERATORS"


def _seconds(name: str) -> float:
    return int(os.environ.get(f"KERNELSCOPE_RECORD_{name}_NS", "0")) / 1e9


def _at(seconds_after_start: float, action: Callable[[], None]) -> None:
    wait = _seconds("START") + seconds_after_start - time.time()
    if wait <= 0:
        return action()
    timer = threading.Timer(wait, action)
    timer.daemon = True
    timer.start()


class Operators:
    def __init__(self, torch: Any) -> None:
        self.profiler, self.native = torch.autograd.profiler, torch._C._profiler
        self.thread, self.is_on = threading.get_ident(), False

    def start(self) -> None:
        profiler, native = self.profiler, self.native
        switches = (True, False, False, False, False)  # Shapes, and nothing else.
        config = native.ProfilerConfig(native.ProfilerState.NVTX, *switches, native._ExperimentalConfig())
        profiler._enable_profiler(config, set())  # Not emit_nvtx, which would start CUDA.
        profiler._run_on_profiler_start()
        self.is_on = True
        for name in ("_prepare_profiler", "_enable_profiler"):
            setattr(profiler, name, self._giving_way_to(getattr(profiler, name)))
        os.register_at_fork(after_in_child=self.stop)
        atexit.register(self.stop)

        path = os.path.join(os.environ["KERNELSCOPE_RECORD_DIRECTORY"], f"operators-{os.getpid()}.json")
        if native._add_execution_trace_observer(path):
            process = os.getpid()
            atexit.register(lambda: os.getpid() != process or native._remove_execution_trace_observer())
            _at(_seconds("DELAY"), native._enable_execution_trace_observer)
            if _seconds("DURATION"):
                _at(_seconds("DELAY") + _seconds("DURATION"), native._disable_execution_trace_observer)

    def stop(self) -> None:
        if self.is_on and threading.get_ident() == self.thread:
            self.is_on = False
            self.native._disable_execution_trace_observer()
            self.profiler._disable_profiler()
            self.profiler._run_on_profiler_stop()

    def _giving_way_to(self, start_own: Callable[..., Any]) -> Callable[..., Any]:
        """PyTorch allows a thread one profiler, and the program's own comes first."""

        @functools.wraps(start_own)
        def stop_and_start(*arguments: Any, **options: Any) -> Any:
            self.stop()
            return start_own(*arguments, **options)

        return stop_and_start
