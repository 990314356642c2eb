"""Compiles configs of exported kernels for `kernelscope optimize`, on every core. It needs no GPU.

Each line of input is a job: "id", "module", "config" and "output". Each line of output answers one, in any order, with
its "id" and either a "failure", or "threads", "shared", "scratch" and "tensor_maps". A job with only a "module" loads
that, and gets no answer; an empty one loads what Inductor's kernels import.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import importlib.util
import json
import multiprocessing.connection
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

from kernelscope_export.descriptors import layout_of

Json = dict[str, Any]
_MOST_SECONDS = 60  # A config that takes longer to compile has a tile far too large to win.
_MOST_LETTERS = 500  # An answer this short is written to a pipe whole.


@functools.cache
def _load(path: str) -> Any:
    spec = importlib.util.spec_from_file_location("kernelscope_kernel", path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _signature(module: Any, config: Json) -> Json:
    """A TMA descriptor's block shape is part of its type."""
    signature = dict(module._SIGNATURE)
    for blocks, shapes in getattr(module, "_DESCRIPTORS", ()):
        if blocks.items() <= config.items():
            signature |= {
                name: re.sub(r"\[.*?\]", str(shape), signature[name], count=1) for name, shape in shapes.items()
            }
    return signature


def compile_config(path: str, config: Json) -> Any:
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    module = _load(path)
    os.environ.update(module._ENVIRONMENT)
    names = module._KERNEL.arg_names
    constants = module._CONSTANTS | {(names.index(name),): value for name, value in config.items() if name in names}
    options = module._OPTIONS | {name: value for name, value in config.items() if name in module._OPTIONS}
    source = ASTSource(module._KERNEL, _signature(module, config), constants, module._ATTRIBUTES)
    return triton.compile(source, target=GPUTarget(*module._TARGET), options=options)


def _answer(channel: int, job: Json, **result: Any) -> None:
    os.write(channel, json.dumps({"id": job["id"]} | result).encode() + b"\n")


def _work(channel: int, job: Json) -> None:
    signal.alarm(_MOST_SECONDS)
    try:
        kernel = compile_config(job["module"], job["config"])
        Path(job["output"]).write_bytes(kernel.asm["cubin"])
        result = {
            "threads": 32 * kernel.metadata.num_warps,
            "shared": kernel.metadata.shared,
            "scratch": getattr(kernel.metadata, "global_scratch_size", 0),
            "tensor_maps": list(map(layout_of, getattr(kernel.metadata, "tensordesc_meta", None) or ())),
        }
    except Exception as error:
        result = {"failure": f"Triton: {type(error).__name__}: {str(error)[-_MOST_LETTERS:]}"}
    signal.alarm(0)
    _answer(channel, job, **result)


def _warm_up(job: Json) -> None:
    """Each job is a fork, so that a crash costs only itself. What is done here, none of them does again."""
    with contextlib.suppress(Exception):  # The job meets the same error, and reports it.
        if job:
            _load(job["module"])
        else:
            importlib.import_module("torch._inductor.runtime.triton_helpers")
        importlib.import_module("triton.compiler.code_generator")
        importlib.import_module("triton.runtime.cache").triton_key()


def serve() -> None:
    channel = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Compilers print.
    os.nice(5)  # The race's own process comes first.
    waiting: collections.deque[Json] = collections.deque()
    running: dict[int, tuple[Any, Json]] = {}
    unfinished = b""
    inputs = [sys.stdin.fileno()]
    while inputs or running or waiting:
        while waiting and len(running) < len(os.sched_getaffinity(0)):
            job = waiting.popleft()
            _warm_up(job)
            if "config" not in job:
                continue
            worker = multiprocessing.get_context("fork").Process(target=_work, args=(channel, job))
            worker.start()
            running[worker.sentinel] = worker, job
        for ready in multiprocessing.connection.wait([*inputs, *running]):
            assert isinstance(ready, int)
            if ready in running:
                worker, job = running.pop(ready)
                worker.join()
                if worker.exitcode == -signal.SIGALRM:
                    _answer(channel, job, failure=f"Triton: compiling took over {_MOST_SECONDS} s")
                elif worker.exitcode != 0:
                    _answer(channel, job, failure=f"the compiler ended with status {worker.exitcode}")
            elif received := os.read(ready, 1 << 16):
                *lines, unfinished = (unfinished + received).split(b"\n")
                waiting.extend(map(json.loads, lines))
            else:
                inputs.clear()


if __name__ == "__main__":
    serve()
