"""A program for `optimize` to hold, with stand-ins for Triton, PyTorch and the recorder.

Each step launches `first`, `layer` twice and `last`, and waits. A launch takes 1 ms of the GPU, or half with a winner.
Each run adds a line to RUNS as it starts, and each rank another as it ends by itself.
"""

import argparse
import collections
import json
import multiprocessing
import os
import sys
import time
import types
from datetime import timedelta
from pathlib import Path

from kernelscope_export import winners
from kernelscope_export.after_import import _finder

parser = argparse.ArgumentParser()
parser.add_argument("runs", type=Path)
parser.add_argument("--steps", type=int, default=100_000)
parser.add_argument("--ranks", type=int, default=1, help="two to a GPU; they meet before each first layer")
parser.add_argument("--timeout", type=float, help="of the collectives")
parser.add_argument("--graph", action="store_true")
parser.add_argument("--capped", action="store_true", help="winners in the last ten steps slow the clock")
options = parser.parse_args()
PARTS = Path(os.environ["KERNELSCOPE_RECORD_DIRECTORY"])


class Gpu:
    def __init__(self, rank):
        self.rank, self.busy_ms, self.launches, self.capture = rank, 0, rank << 32, None
        self.winning = collections.deque(maxlen=40)
        self.part = (PARTS / f"part-{rank}.json").open("w")
        self.part.write("[\n")

    def run(self, kernels, call="cudaLaunchKernel"):
        if self.capture is not None:
            return self.capture.extend(kernels)
        self.launches += 1
        us = (time.time_ns() - int(os.environ["KERNELSCOPE_RECORD_START_NS"])) / 1e3
        host = {"pid": os.getpid(), "tid": os.getpid(), "ts": us, "dur": 4, "args": {}}
        events = [{"ph": "X", "cat": "cuda_runtime", "name": call} | host]
        for name, ms in kernels:
            place = {
                "pid": self.rank,
                "tid": 7,
                "ts": us + 8,
                "dur": 1e3 * ms,
                "args": {"device": self.rank, "stream": 7},
            }
            events.append({"ph": "X", "cat": "kernel", "name": name} | place)
            us += 1e3 * ms
            self.busy_ms += ms
        for event in events if not (PARTS / "stop").exists() else ():
            event["args"]["correlation"] = self.launches
            print(json.dumps(event, separators=(",", ":")), end=",\n", file=self.part, flush=True)
        return time.sleep(sum(ms for _, ms in kernels) / 1e3)


class JITFunction:
    params = _pack_args = _do_compile = ()
    create_binder = list

    def __init__(self, name):
        self.name, self.device_caches = name, collections.defaultdict(list)

    def run(self):
        """It chooses at its first launch, and keeps the choice where Triton does."""
        has_winner = self.name in (one["kernel"] for one in winners.WINNERS)
        chosen = self.device_caches.setdefault(0, [{}, 0.5 if has_winner else 1])
        gpu.winning.append(options.capped and chosen[1] < 1)
        gpu.run([(self.name, chosen[1] * (1 + sum(gpu.winning) / 80))])
        return self


class CUDAGraph:
    def capture_begin(self):
        gpu.capture = []

    def capture_end(self):
        self.kernels, gpu.capture = gpu.capture, None


class Event:
    def __init__(self, enable_timing):
        self.synchronize = list

    def record(self):
        self.ms = gpu.busy_ms

    def elapsed_time(self, end):
        return end.ms - self.ms


def install(name, **members):
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members)
    if name in ("triton.runtime.jit", "torch.cuda.graphs"):
        for patch, _ in _finder.patches[name]:
            patch(module)
    return module


def step(first, layer, last, meeting):
    first.run()
    meeting.wait()
    for kernel in (layer, layer, last):
        kernel.run()


def train(rank, meeting):
    global gpu  # noqa: PLW0603
    gpu, os.environ["RANK"] = Gpu(rank), str(rank)
    kernels, graph = list(map(JITFunction, ("first", "layer", "last"))), CUDAGraph()
    step(*kernels, meeting)
    if options.graph:
        graph.capture_begin()
        step(*kernels, meeting)
        graph.capture_end()
    for _ in range(options.steps):
        gpu.run(graph.kernels, "cudaGraphLaunch") if options.graph else step(*kernels, meeting)
        gpu.run([], "cudaDeviceSynchronize")
    with options.runs.open("a") as runs:
        print("ended", file=runs)


install("triton", __version__="3.6.0")
install("triton.runtime.errors", OutOfResources=Exception, PTXASError=Exception)
install("triton.runtime.jit", JITFunction=JITFunction)
install("torch.cuda.graphs", CUDAGraph=CUDAGraph)
cuda = types.SimpleNamespace(Event=Event, synchronize=list, empty_cache=list, mem_get_info=lambda: (10**9, 10**10))
cuda.get_device_properties = lambda: types.SimpleNamespace(uuid=gpu.rank // 2)
install("torch", __version__="2.11.0", cuda=cuda)
sys.modules["kernelscope_export.device_memory"].admits_other_processes = lambda: True
sys.modules["kernelscope_export.throttling"].Throttling.is_usual = lambda _: options.capped
if options.timeout:
    timeout, world = timedelta(seconds=options.timeout), types.SimpleNamespace(pg_map={})
    install(
        "torch.distributed.distributed_c10d", is_initialized=lambda: True, _world=world, default_pg_nccl_timeout=timeout
    )

with options.runs.open("a") as started:
    print("started", file=started)
context = multiprocessing.get_context("fork")
barrier = context.Barrier(options.ranks)
for number in range(1, options.ranks):
    context.Process(target=train, args=(number, barrier)).start()
train(0, barrier)
