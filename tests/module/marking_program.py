"""Stands in for a program that marks its steps, and for its recorder. Each step has two halves of the same kernels."""

import contextlib
import json
import os
import socket
import sys
import time

import kernelscope

PARTS = os.environ["KERNELSCOPE_RECORD_DIRECTORY"]
BOUNDING = sys.argv[1]


def open_part():
    if "KERNELSCOPE_RECORD_SOCKET" not in os.environ:
        return open(os.path.join(PARTS, "part-0.json"), "w")
    connection = socket.socket(socket.AF_UNIX)
    os.chdir(PARTS)
    connection.connect("socket")
    return connection.makefile("w")


def now_us():
    return round((time.time_ns() - int(os.environ["KERNELSCOPE_RECORD_START_NS"])) / 1e3, 3)


class Recorder:
    def __init__(self):
        self.part, self.calls, self.free_us = open_part(), 0, 0
        self.part.write("[\n")
        self.add(ph="M", name="process_name", pid=os.getpid(), tid=0, args={"name": "python3"})

    def add(self, **event):
        self.part.write(json.dumps(event, separators=(",", ":")) + ",\n")
        self.part.flush()

    def call(self, name):
        self.calls += 1
        place = {"pid": os.getpid(), "tid": os.getpid(), "ts": now_us()}
        self.add(ph="X", cat="cuda_runtime", name=name, **place, dur=1, args={"correlation": self.calls})

    def launch(self, name, after_us=5):
        self.call("cudaLaunchKernel")
        start_us = round(max(self.free_us, now_us() + after_us), 3)
        self.free_us = start_us + 100
        args = {"device": 0, "correlation": self.calls}
        self.add(ph="X", cat="kernel", name=name, pid=0, tid=7, ts=start_us, dur=100, args=args)


@contextlib.contextmanager
def profiler_calls():
    recorder.call("cudaProfilerStart")
    yield
    recorder.call("cudaProfilerStop")


def run_steps(count):
    for _ in range(count):
        with kernelscope.step():
            for name in ("forward", "backward") * 2:
                recorder.launch(name)
            time.sleep(0.002)


recorder = Recorder()
run_steps(30)
with {"module": kernelscope.recording, "calls": profiler_calls, "none": contextlib.nullcontext}[BOUNDING]():
    run_steps(7)
    recorder.launch("late", after_us=20_000)  # It runs after the stop.
recorder.launch("after")
time.sleep(0.03)
run_steps(30)
