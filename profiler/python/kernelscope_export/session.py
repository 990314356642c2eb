"""The program's side of `kernelscope optimize`, which holds it at a step's end and gives it orders.

All of it happens on the program's own threads, just before they launch a Triton kernel. profiler/optimize/ranks.h lays
out the messages. Once the command hangs up, or anything here fails, the program goes on with its own configs.
"""

from __future__ import annotations

import atexit
import collections
import contextlib
import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from . import collectives, winners
from .after_import import Patch
from .channel import Channel
from .patching import Patches
from .settings import Json
from .trial import Trial

SWITCH = "KERNELSCOPE_SESSION"
_POLLING_SECONDS = 0.005
# `optimize` ends a hold at half of the collectives' timeout. This is for when it cannot.
_SHARE_OF_TIMEOUT = 0.75


class _ThreadState(threading.local):
    is_launching = False  # What an autotuner launches meanwhile is not counted.


def _is_programs_launch(kernel: Any, keywords: Json) -> bool:
    if hasattr(kernel, "inductor_meta"):
        return winners.is_programs_launch(kernel, keywords)
    return not keywords.get("warmup")


class Session:
    def __init__(self, path: Path, trial: Trial) -> None:
        self.path, self.trial = path, trial
        self.channel: Channel | None = None  # It connects at its first launch, as helper processes make none.
        self.is_over = False
        self.gates, self.state, self.lock = Patches(), _ThreadState(), threading.RLock()
        self.names: dict[int, str] = {}  # By the identity of a kernel's object.
        self.counts: collections.Counter[str] = collections.Counter()  # Of launches, by name.
        self.captured: set[str] = set()  # The names of those that went into a CUDA graph.
        self.is_capturing = False
        self.stop: Json | None = None  # The order that says where to hold.
        self.pace: tuple[str, int] = ("", 1)  # A kernel's name, and its launches in each step.
        self.held_until: float | None = None
        self.polled = 0.0
        os.register_at_fork(after_in_child=self.forget_parent)

    def patches(self) -> dict[str, Patch]:
        return {
            "triton.runtime.jit": lambda module: self.add_gate(module.JITFunction),
            "triton.runtime.autotuner": lambda module: self.add_gate(module.Autotuner),
            "torch._inductor.runtime.triton_heuristics": lambda module: self.add_gate(module.CachingAutotuner),
            "torch.cuda.graphs": self.patch_graphs,
        }

    def add_gate(self, kind: Any) -> None:
        self.gates.wrap(kind, "run", functools.partial(self.gate, kind))

    def patch_graphs(self, module: Any) -> None:
        self.gates.wrap(module.CUDAGraph, "capture_begin", self.on_capture_begin)
        self.gates.wrap(module.CUDAGraph, "capture_end", self.on_capture_end)

    def forget_parent(self) -> None:
        self.lock = threading.RLock()
        if self.channel is not None:
            self.channel.close()
            self.channel, self.is_over = None, True

    # The gates.

    def gate(self, kind: Any, original: Any, kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if self.is_over or self.state.is_launching or not _is_programs_launch(kernel, keywords):
            return original(kernel, *arguments, **keywords)
        self.state.is_launching = True
        try:
            with self.attending():
                if self.before_launch(kernel):
                    original = kind.run  # An order may have put hooks round this gate.
            result = original(kernel, *arguments, **keywords)
            with self.attending():
                self.after_launch(kernel, result)
                self.trial.note_launch(kernel, arguments, keywords)
            return result
        finally:
            self.state.is_launching = False

    def on_capture_begin(self, original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """What a graph captures cannot be changed, so this is the last place at which winners can be put in."""
        with self.attending():
            if self.channel is not None:
                self.attend(lambda stop: "or_capture" in stop and all(map(self.counts.get, stop["until"])))
        self.is_capturing = True
        return original(*arguments, **keywords)

    def on_capture_end(self, original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        self.is_capturing = False
        return original(*arguments, **keywords)

    def before_launch(self, kernel: Any) -> bool:
        """True if it obeyed an order."""
        if self.channel is None:
            self.connect()
        if self.is_capturing:
            return False
        name = self.names.get(id(kernel))
        if self.begins_step(name):
            self.trial.begin_step()

        def is_reached(stop: Json) -> bool:
            is_far_enough = all(self.counts[one] >= count for one, count in stop["until"].items())
            return is_far_enough and (self.begins_step(name) or not self.pace[0])

        return self.attend(is_reached)

    def begins_step(self, name: str | None) -> bool:
        anchor, launches = self.pace
        return name == anchor and self.counts[anchor] % launches == 0

    def after_launch(self, kernel: Any, result: Any) -> None:
        name = kernel.fn.__name__ if hasattr(kernel, "inductor_meta") else result.name
        self.names[id(kernel)] = name
        self.counts[name] += 1
        if self.counts[name] == 1:
            self.send({"kernel": name})
        if self.is_capturing and name not in self.captured:
            self.captured.add(name)
            self.send({"captured": name})

    # The conversation.

    @contextlib.contextmanager
    def attending(self) -> Iterator[None]:
        """Whatever fails in here ends the session, and costs the program nothing."""
        with self.lock:
            try:
                yield
            except Exception as error:
                if not self.is_over and not isinstance(error, ConnectionError):
                    print(f"kernelscope: the program goes on alone: {type(error).__name__}: {error}", file=sys.stderr)
                self.leave()

    def send(self, message: Json) -> None:
        if self.channel is None:
            raise ConnectionError
        self.channel.send(message)

    def connect(self) -> None:
        if self.is_over:
            raise ConnectionError
        self.channel = Channel(self.path)
        self.send({"python": sys.executable, "rank": int(os.environ.get("RANK", 0))})
        atexit.register(self.send_last_pairs)
        self.hold()

    def hold(self) -> float | None:
        timeout = collectives.timeout_seconds()
        self.held_until = time.monotonic() + (_SHARE_OF_TIMEOUT * timeout if timeout else float("inf"))
        return timeout

    def attend(self, is_reached: Callable[[Json], bool]) -> bool:
        """Obeys orders until one lets the program run. True if there was any."""
        has_obeyed = False
        while True:
            if self.stop is not None and is_reached(self.stop):
                serial, self.stop = self.stop["serial"], None
                self.send({"serial": serial, "launches": self.counts[self.pace[0]], "timeout_s": self.hold()})
            order = self.next_order()
            if order is None:
                return has_obeyed
            self.obey(order)
            has_obeyed = True

    def next_order(self) -> Json | None:
        assert self.channel is not None
        if self.held_until is None:
            if time.monotonic() < self.polled + _POLLING_SECONDS:
                return None
            self.polled = time.monotonic()
            return self.channel.receive(0)
        while time.monotonic() < self.held_until:
            if order := self.channel.receive(1):
                return order
        raise TimeoutError("its other ranks would not wait for much longer")

    def obey(self, order: Json) -> None:
        if order["do"] == "run":
            self.held_until, self.stop = None, order if "until" in order else None
            self.pace = order.get("anchor", ""), order.get("launches", 1)
            return
        answer = getattr(self.trial, order["do"])(order)
        if order["do"] == "pair":
            self.narrow_gates()
        self.send({"serial": order["serial"]} | (answer or {}))

    def narrow_gates(self) -> None:
        """Steps are now timed, so only the kernel that marks them passes through any code of ours."""
        self.gates.undo()
        self.gates = Patches()
        for kernel in self.trial.kernels.values():
            if self.names[id(kernel)] == self.pace[0]:
                kind = type(kernel)
                self.gates.put(kernel, "run", functools.partial(self.gate, kind, kind.run, kernel))

    def send_last_pairs(self) -> None:
        """A short program ends before all of its pairs are made."""
        with self.attending():
            if self.channel is not None and self.trial.pairing is not None:
                self.send(self.trial.times({}))

    def leave(self) -> None:
        self.is_over = True
        if self.channel is not None:
            self.channel.close()
            self.channel = None
        with contextlib.suppress(Exception):
            self.trial.abandon()
        self.gates.undo()
