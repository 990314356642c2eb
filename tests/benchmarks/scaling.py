#!/usr/bin/env python3
"""Hold time and memory to twelve times as much for ten times the input, on inputs made to be awkward."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

BIN = Path(__file__).resolve().parents[2] / "build/bin"
MOST_GROWTH = 12
Json = dict[str, Any]


def write_trace(path: Path, launches: int, steps: int = 10, shapes: int = 20, depth: int = 0, unended: int = 0) -> Path:
    def span(category: str, name: str, start: float, length: float, row: int = 1, **arguments: Any) -> Json:
        times = {"ts": 1e6 + start, "dur": length}
        return {"ph": "X", "cat": category, "name": name, "pid": row, "tid": row, "args": arguments} | times

    def events() -> Iterator[Json]:
        period = 20 * launches // steps
        yield from (span("user_annotation", f"ProfilerStep#{i}", i * period - 1, period - 0.5) for i in range(steps))
        yield from (span("python_function", "a.py(1): f", -9 - i, 20 * launches + 20 + 2 * i) for i in range(depth))
        yield from (span("user_annotation", "request", 200 * i + 15, 0) | {"ph": "B"} for i in range(unended))
        for i in range(launches):
            operands = {"Input Dims": [[64 + i % shapes, 64], [64, 64]], "Input type": ["float", "float"]}
            yield span("cpu_op", "aten::mm", 20 * i, 10) | {"args": operands}
            yield span("cuda_runtime", "cudaLaunchKernel", 20 * i + 2, 5, correlation=i + 1)
            yield span("kernel", f"gemm_{i % 100}", 20 * i + 8, 5, 0, device=0, stream=7, correlation=i + 1)

    with path.open("w") as file:
        file.write("[\n")
        file.writelines(json.dumps(event) + ",\n" for event in events())
        file.write('{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "python"}}]')
    return path


def write_run(path: Path, shapes: int, configs: int, own_configs: bool = False) -> Path:
    def config(number: int, shape: int) -> Json:
        block = number + own_configs * shape * configs
        samples = [10 + (7 * number + shape) % 10 + i / 100 for i in range(12)]
        return {"name": f"B={block}", "params": {"B": block}, "status": "ok", "samples_us": samples}

    cases = [
        {"kernel": "k", "shape": f"M={shape}", "configs": [config(i, shape) for i in range(configs)]}
        for shape in range(shapes)
    ]
    path.write_text(json.dumps({"format": "kernelscope-run", "version": 1, "cases": cases}))
    return path


def measure(command: list[Any]) -> tuple[float, float]:
    """The least seconds of three runs, and megabytes."""
    seconds, megabytes = [], 0.0
    for _ in range(3):
        start = time.perf_counter()
        # A child of this process would inherit its peak, so GNU time starts the program.
        timed = ["/usr/bin/time", "-f", "%M", BIN / command[0], *command[1:]]
        result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        seconds.append(time.perf_counter() - start)
        megabytes = int(result.stderr.split()[-1]) / 1e3
    return min(seconds), megabytes


def cases(work: Path) -> dict[str, Callable[[int], list[Any]]]:
    trace, run, program = work / "trace.json", work / "run.json", "kernelscope"

    def many_runs(n: int) -> list[Path]:
        return [write_run(work / f"run{i}.json", 6, 35) for i in range(20 * n)]

    return {
        "diff of steps times shapes": lambda n: [
            program,
            "diff",
            write_trace(trace, 10_000 * n, 1000 * n, 10_000 * n),
            trace,
        ],
        "summary of deep stacks": lambda n: [program, "summary", write_trace(trace, 20_000 * n, depth=2000 * n)],
        "summary of unended ranges": lambda n: [program, "summary", write_trace(trace, 20_000 * n, unended=2000 * n)],
        "cut of deep stacks": lambda n: [
            program,
            "cut",
            write_trace(trace, 20_000 * n, depth=2000 * n),
            "--from-ms",
            "1",
            "-o",
            work / "cut.json",
        ],
        "compare of a large run": lambda n: [program, "compare", "--json", write_run(run, 20 * n, 300)],
        "lists of each shape's own configs": lambda n: [
            program,
            "compare",
            "--lists",
            "2",
            write_run(run, 200 * n, 8, True),
        ],
        "window with many runs": lambda n: ["kernelscope-ui", *many_runs(n), "--screenshot", work / "window.png"],
    }


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    misses = 0
    with tempfile.TemporaryDirectory() as work:
        os.environ.update(QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=work, XDG_CACHE_HOME=work)
        for name, command in cases(Path(work)).items():
            small, large = measure(command(1)), measure(command(10))
            time_growth, memory_growth = large[0] / small[0], large[1] / small[1]
            missed = max(time_growth, memory_growth) > MOST_GROWTH
            misses += missed
            figures = f"{large[0]:.2f} s, {time_growth:.1f} times; {large[1]:.0f} MB, {memory_growth:.1f} times"
            print(f"{'MISS' if missed else 'ok  '} {name}: {figures}", flush=True)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
