"""Marks for `kernelscope record` and `watch`. Without those they do nothing, and they never fail or wait.

profiler/record/part_format.h has the variables, the files and the lines that both sides agree on.
"""

import itertools
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Enough for a watch that is busy for seconds. Beyond it, marks are dropped.
MOST_UNSENT_BYTES = 1_000_000


class Marks:
    """Those of one process."""

    def __init__(self, directory: str) -> None:
        self.process = os.getpid()
        self.steps = itertools.count()
        self._origin_ns = int(os.environ["KERNELSCOPE_RECORD_START_NS"])
        self._first_ns = int(os.environ["KERNELSCOPE_RECORD_DELAY_NS"])
        duration_ns = int(os.environ["KERNELSCOPE_RECORD_DURATION_NS"])
        self._last_ns = self._first_ns + duration_ns if duration_ns else None
        self._lock = threading.Lock()
        self._file = os.path.join(directory, f"marks-{self.process}.json")
        self._unsent = b"marks\n"
        self._socket = connect(watch) if (watch := os.environ.get("KERNELSCOPE_RECORD_SOCKET")) else None

    def now_ns(self) -> int:
        return time.time_ns() - self._origin_ns

    def add_step(self, number: int, begin_ns: int) -> None:
        end_ns = self.now_ns()
        if begin_ns < self._first_ns or (self._last_ns is not None and end_ns > self._last_ns):
            return  # Its work was not recorded, so it would seem an empty step.
        self._add('"X"', f"ProfilerStep#{number}", begin_ns, f',"dur":{(end_ns - begin_ns) / 1e3:.3f}')

    def add_instant(self, name: str) -> None:
        self._add('"i","s":"t"', name, self.now_ns(), "")

    def _add(self, phase: str, name: str, time_ns: int, more: str) -> None:
        place = f'"pid":{self.process},"tid":{threading.get_native_id()},"ts":{time_ns / 1e3:.3f}'
        line = f'{{"ph":{phase},"cat":"user_annotation","name":"{name}",{place}{more}}},\n'.encode()
        with self._lock, suppress(OSError):
            if self._socket is None:
                with open(self._file, "ab") as file:
                    file.write(line)
                return
            if len(self._unsent) < MOST_UNSENT_BYTES:
                self._unsent += line
            self._unsent = self._unsent[self._socket.send(self._unsent, socket.MSG_NOSIGNAL) :]


def connect(path: str) -> socket.socket:
    """A socket's address holds only about a hundred bytes, so it goes through a descriptor of the directory."""
    made = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    with suppress(OSError):
        directory = os.open(os.path.dirname(path), os.O_PATH)
        made.connect_ex(f"/proc/self/fd/{directory}/{os.path.basename(path)}")
        os.close(directory)
    return made


_marks: Marks | None = None


def marks_of_this_process() -> Marks | None:
    global _marks
    directory = os.environ.get("KERNELSCOPE_RECORD_DIRECTORY")
    if directory and (_marks is None or _marks.process != os.getpid()):
        with suppress(OSError, KeyError):
            _marks = Marks(directory)
    return _marks


@contextmanager
def step() -> Iterator[None]:
    """Marks one pass of the program's loop: `with kernelscope.step():`, or `@kernelscope.step()` on a function."""
    marks = marks_of_this_process()
    if marks is None:
        yield
        return
    number, begin_ns = next(marks.steps), marks.now_ns()
    yield
    marks.add_step(number, begin_ns)


@contextmanager
def recording() -> Iterator[None]:
    """`record` keeps only what happens inside this, and `watch` saves it as a capture."""
    marks = marks_of_this_process()
    if marks is None:
        yield
        return
    marks.add_instant("Recording starts")
    try:
        yield
    finally:
        marks.add_instant("Recording stops")
