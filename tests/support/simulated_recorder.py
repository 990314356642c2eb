"""Stands in for a watched program and its recorder: it sends a watch the stream of a loop with planted faults.

A step takes 10 ms, of which its kernels run for 9. The clock is simulated, unless --until-file is given.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import socket
import sys
import time
from pathlib import Path

# A frame's id, its caller's, its file, its function and its line.
FRAMES = [
    [1, 0, "/job/train.py", "<module>", 10],
    [2, 0, "/job/train.py", "<module>", 20],
    [3, 2, "", "(collecting garbage)", 0],
    [4, 0, "/job/train.py", "<module>", 30],
    [5, 4, "/env/site-packages/torch/_dynamo/convert_frame.py", "_compile", 900],
    [6, 0, "/job/train.py", "<module>", 40],
    [7, 6, "/env/site-packages/torch/utils/data/dataloader.py", "__next__", 700],
    [8, 0, "/job/train.py", "<module>", 50],
    [9, 0, "/job/train.py", "<module>", 60],
    [10, 1, "/env/site-packages/torch/distributed/distributed_c10d.py", "barrier", 4000],
]
LAUNCHING, ALLOCATING, AT_BARRIER = 1, 9, 10
# The stack, the state and the microseconds of each.
PAUSES = {
    "collection": (3, "running", 200e3),
    "compilation": (5, "running", 900e3),
    "loader": (7, "asleep", 400e3),
    "hang": (8, "asleep", 30e6),
    "request": (8, "asleep", 700e3),
}


class Stream:
    def __init__(self, rank):
        self.rank, self.process, self.now_us, self.calls, self.lines = rank, 100 + rank, 1e6, 0, ["[\n"]
        self.socket, self.is_paused = socket.socket(socket.AF_UNIX), False
        self.parts = Path(os.environ["KERNELSCOPE_RECORD_DIRECTORY"])
        with contextlib.chdir(self.parts):
            self.socket.connect("socket")
        frames = ([self.frame(id), self.frame(caller), *place] for id, caller, *place in FRAMES)
        (self.parts / f"frames-{rank}.json").write_text("".join(json.dumps(frame) + "\n" for frame in frames))
        self.add(ph="M", name="process_name", pid=self.process, tid=0, args={"name": "python3"})

    def frame(self, number):
        return number and number + 100 * self.rank

    def add(self, **event):
        self.lines.append(json.dumps(event, separators=(",", ":")) + ",\n")

    def on_host(self, kind, name, us, **args):
        self.add(**kind, name=name, pid=self.process, tid=self.process, ts=round(self.now_us, 3), dur=us, args=args)

    def call(self, name, stack=LAUNCHING, us=2, **args):
        self.calls += 1
        args = {"correlation": self.calls + 10**9 * self.rank, "stack": self.frame(stack)} | args
        self.on_host({"ph": "X", "cat": "cuda_runtime"}, name, round(us, 3), **args)
        return args["correlation"]

    def pause(self, stack, state, us):
        while us > 0:
            piece = min(us, 200e3)
            self.on_host({"ph": "M"}, "kernelscope:stack_samples", piece, stack=self.frame(stack), state=state)
            self.now_us, us = self.now_us + piece, us - piece

    def run(self, kernels):
        """It launches them all, and waits for the last."""
        begin_us = self.now_us
        gpu_us = begin_us + 5
        for name, us in kernels:
            args = {"device": self.rank, "stream": 7, "correlation": self.call("cudaLaunchKernel"), "grid": [8, 1, 1]}
            self.add(
                ph="X", cat="kernel", name=name, pid=self.rank, tid=7, ts=round(gpu_us, 3), dur=round(us, 3), args=args
            )
            self.now_us, gpu_us = self.now_us + 3, gpu_us + us
        self.call("cudaDeviceSynchronize", us=gpu_us + 2 - self.now_us)
        self.now_us = begin_us
        self.pause(LAUNCHING, "running", sum(us for _, us in kernels) + 1000)

    def launch_slowly(self, names):
        """Each launch takes 10 µs and is followed by 20 µs of other work. Its kernel takes 2."""
        for name in names:
            args = {"device": self.rank, "stream": 7, "correlation": self.call("cudaLaunchKernel", us=10)}
            self.add(ph="X", cat="kernel", name=name, pid=self.rank, tid=7, ts=self.now_us + 11, dur=2, args=args)
            self.now_us += 30

    def allocate(self, size):
        args = {"Device Type": 1, "Device Id": self.rank, "Addr": self.calls + 1, "Bytes": size}
        kind = {"ph": "i", "s": "t", "cat": "cpu_instant_event", "name": "[memory]"}
        self.add(**kind, pid=self.process, tid=self.process, ts=round(self.now_us, 3), args=args)

    def is_traced(self):
        """As the recorder does, it follows its watch's pauses, and marks the end of each."""
        was_paused, self.is_paused = self.is_paused, (self.parts / "pause").exists()
        if was_paused and not self.is_paused:
            kind = {"ph": "i", "s": "t", "cat": "user_annotation", "name": "Tracing resumes"}
            self.add(**kind, pid=self.process, tid=self.process, ts=round(self.now_us, 3), args={})
        return not self.is_paused

    def flush(self):
        with contextlib.suppress(OSError):  # As the recorder does, it lets the program run on without its watch.
            self.socket.sendall("".join(self.lines).encode())
        self.lines = []


def run_step(stream, faults, options, slowing):
    for fault in faults:
        if fault in PAUSES:
            stream.pause(*PAUSES[fault])
            if fault == "compilation":
                stream.call("cuModuleLoadData")
            if fault == "hang":  # The watch must see it before it is over.
                stream.flush()
                time.sleep(2)
        elif fault == "memory":
            stream.call("cudaMalloc", ALLOCATING, error="out of memory")
        elif fault in ("Start", "Stop"):
            stream.call("cudaProfiler" + fault)
        elif fault == "problem":
            stream.add(ph="M", name="kernelscope_recorder", pid=stream.process, tid=0, args={"problem": "it is full"})
            stream.pause(*PAUSES["hang"])
            stream.flush()
            time.sleep(1)
            sys.exit()
        elif fault == "kill":
            stream.flush()
            os.kill(os.getpid(), signal.SIGKILL)
    slowing *= 20 if "rival" in faults else 1
    names = [f"layer_{number}" for number in range(options.kernels - 1)]
    names.append("sample" if options.serves else "multi_tensor_apply_kernel<FusedAdamMathFunctor>")
    if options.launch_bound:
        return stream.launch_slowly(names)
    stream.run([(name, 9000 * slowing / options.kernels) for name in names])
    if "evaluation" in faults:
        stream.run([("evaluate", 9000)] * 30)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT@STEP", help="of the last rank")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--kernels", type=int, default=3, help="in a step")
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--serves", action="store_true", help="wait for a request every few steps, and do not train")
    parser.add_argument("--lags", action="store_true", help="send the last rank's later steps a second late")
    parser.add_argument("--launch-bound", action="store_true")
    parser.add_argument("--drifts", action="store_true", help="grow slower and larger")
    parser.add_argument("--until-file", type=Path, help="after its steps, go on in real time until this is there")
    parser.add_argument("--awaits", type=Path, help="at step 400, wait until this is there")
    parser.add_argument("--times", type=argparse.FileType("w"), help="write the moment of each step's end here")
    parser.add_argument("--code", type=int, default=0, help="to exit with")
    options = parser.parse_args()
    planted = [fault.split("@") for fault in options.faults]
    streams = [Stream(rank) for rank in range(options.ranks)]
    chance = random.Random(1)
    print("started", flush=True)
    step, deadline = 0, time.monotonic() + 120
    while step < options.steps or (
        options.until_file and not options.until_file.exists() and time.monotonic() < deadline
    ):
        step += 1
        faults = [name for name, at in planted if int(at) == step]
        faults += ["request"] * (options.serves and step > 100 and chance.random() < 0.02)
        for stream in streams:
            if not stream.is_traced():
                stream.now_us += 500e3  # So that a pause of a second would pass for a hang.
                continue
            if stream is not streams[-1]:
                stream.pause(AT_BARRIER, "asleep", sum(PAUSES[fault][2] for fault in faults if fault in PAUSES))
            if step == 1 or options.drifts:
                stream.allocate(10**9 if step == 1 else 10**6)
            run_step(stream, faults if stream is streams[-1] else [], options, 1 + options.drifts * step / 2000)
            if not (options.lags and stream is streams[-1] and step > 200):
                stream.flush()
        if options.times:
            print(time.monotonic_ns(), file=options.times, flush=True)
        while step == 400 and options.awaits and not options.awaits.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        if step >= options.steps:
            time.sleep(0.01)
    if options.lags:
        time.sleep(1)
        streams[-1].flush()
    print("ended", flush=True)
    if options.until_file:
        options.until_file.write_text("ended")
    sys.exit(options.code)


if __name__ == "__main__":
    main()
