"""For `record --operators`: makes PyTorch tell the recorder of each operator.

NVTX ranges give their times, on the recorder's own clock. The execution trace gives their inputs' types, and the two
are joined by each call's id, or by its place in the loop. Both stream,
so a program that is killed keeps them.
"""

from __future__ import annotations

import atexit
import functools
import math
import os
import threading
import time
from collections.abc import Callable
from typing import Any

SWITCH = "KERNELSCOPE_RECORD_OPERATORS"


def _seconds(name: str) -> float:
    return int(os.environ.get(f"KERNELSCOPE_RECORD_{name}_NS", "0")) / 1e9


class Operators:
    def __init__(self, torch: Any) -> None:
        self.profiler, self.native = torch.autograd.profiler, torch._C._profiler
        self.thread, self.is_on, self.observer_process = threading.get_ident(), False, 0
        self.lock = threading.Lock()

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
            self.observer_process = os.getpid()
            threading.Thread(target=self._observe_until_steady, daemon=True).start()

    def _observe_until_steady(self) -> None:
        """The execution trace costs ten times what NVTX does, and a loop's types do not change."""
        mark = os.path.join(os.environ["KERNELSCOPE_RECORD_DIRECTORY"], f"steady-{os.getpid()}")
        begin = _seconds("START") + _seconds("DELAY")
        end = begin + (_seconds("DURATION") or math.inf)
        observes = False
        while self.is_on:
            wanted = begin <= time.time() < end and not os.path.exists(mark)
            with self.lock:
                if self.is_on and wanted != observes:
                    native, observes = self.native, wanted
                    (native._enable_execution_trace_observer if wanted else native._disable_execution_trace_observer)()
            time.sleep(0.05)

    def stop(self) -> None:
        if self.is_on and threading.get_ident() == self.thread:
            self.is_on = False
            if self.observer_process == os.getpid():
                with self.lock:
                    self.native._remove_execution_trace_observer()
            else:  # A forked child must not close its parent's file.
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
