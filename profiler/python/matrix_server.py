"""Races Inductor's templates against cuBLAS and cuDNN for `kernelscope optimize`, on a program's own operands.

It reads one line: the "directory" that the exporter filled, the "products" of its list to race, each with the
"least_us" below which a call is not worth it, and the "seconds" after which no round starts. It prints a line for each
product: its "name", whether its search is "settled", the "fused_us" that a template would save in the next kernel, and
its "case" as a run file has it. The library is the first config there, and the template that led is the second.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from kernelscope_export.product_race import ProductRace, compile_module, lowering
from kernelscope_export.settings import Json


def race(job: Json, compilers: ProcessPoolExecutor, channel: int) -> None:
    began = time.monotonic()
    with lowering():
        races = [ProductRace(Path(job["directory"]), product) for product in job["products"]]
        while races:
            has_time = job["seconds"] is None or time.monotonic() - began < job["seconds"]
            for one in races:
                one.begin_round(lambda *module: compilers.submit(compile_module, *module), has_time)
            for one in [one for one in races if not one.finish_round()]:
                races.remove(one)
                with open(channel, "w", encoding="utf-8", closefd=False) as output:
                    print(json.dumps(one.result()), file=output)


def serve() -> None:
    channel = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Compilers print.
    import torch._inductor.kernel.mm  # noqa: F401  It takes seconds, which pass while the program runs.
    from triton.runtime.cache import triton_key

    triton_key()
    job = json.loads(sys.stdin.readline())
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(Path(job["directory"]) / "inductor")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), multiprocessing.get_context("fork")) as compilers:
        compilers.submit(int).result()  # They all fork now, before this process uses the GPU.
        race(job, compilers, channel)


if __name__ == "__main__":
    serve()
