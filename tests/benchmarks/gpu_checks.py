#!/usr/bin/env python3
"""Hold the engine against its targets on a real GPU. The do_bench peer needs PyTorch, Triton and CuPy."""

import argparse
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
Json = dict[str, Any]


def config_of(case: Json, name: str) -> Json:
    return next(config for config in case["configs"] if config["name"] == name)


def best_of(case: Json) -> Json:
    return config_of(case, case["best_name"])


class Checks:
    def __init__(self, program: str, work: Path) -> None:
        self.program, self.work = program, work
        self.misses = 0

    def report(self, holds: bool, what: str) -> None:
        self.misses += not holds
        print("ok  " if holds else "MISS", what, flush=True)

    def run(self, *arguments: str | Path, prefix: tuple[str, ...] = ()) -> Json:
        # NVRTC keeps a cache of its own, which would flatter the cold figure.
        environment = {**os.environ, "KERNELSCOPE_CACHE": str(self.work / "cache"), "CUDA_CACHE_DISABLE": "1"}
        start = time.perf_counter()
        text = subprocess.check_output([*prefix, self.program, *arguments, "--json"], env=environment, text=True)
        document = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
        return {**document, **document["runs"][0], "command_s": time.perf_counter() - start}

    def verified(self, run: Json, what: str) -> None:
        configs = [config for case in run["cases"] for config in case["configs"]]
        sound = all(config["verified"] and config["status"] == "ok" for config in configs)
        self.report(sound and run["timing"] == "cupti", f"{what}: all {len(configs)} results verified, timed by CUPTI")

    def tuner(self) -> None:
        cold, cached = self.run("tune", "gemm"), self.run("tune", "gemm")
        repeats = [self.run("tune", "gemm", "--no-cache") for _ in range(10)]
        print(f"{cold['device']}, driver {cold['driver']}")
        for warning in sorted({warning for run in repeats for warning in run["warnings"]}):
            print("    ", warning)
        sweeps = [run["seconds"]["measuring"] for run in repeats]
        self.report(max(sweeps) <= 0.4, f"sweep: median {statistics.median(sweeps):.3f} s, worst {max(sweeps):.3f} s")
        self.report(
            all(case["cached"] for case in cached["cases"]),
            f"whole command: cold {cold['command_s']:.2f} s, binaries cached "
            f"{statistics.median(run['command_s'] for run in repeats):.2f} s, "
            f"winners cached {cached['command_s']:.2f} s",
        )
        self.exhaustive = self.run("bench", "gemm", "-c", "--samples", "300")
        regret, shape = self.regret([[case["best_name"] for case in run["cases"]] for run in repeats])
        self.report(regret <= 0.02, f"worst regret in ten, against 300 samples of each: {regret:.2%} at {shape}")

    def regret(self, repeats: list[list[str]]) -> tuple[float, str]:
        return max(
            (config_of(case, name)["median_us"] / case["best_us"] - 1, str(case["dimensions"]))
            for winners in repeats
            for case, name in zip(self.exhaustive["cases"], winners, strict=True)
        )

    def built_ins(self) -> None:
        suite = self.run("bench", "suite", "-k", "-c")
        self.verified(suite, "bench suite -k -c")
        rate, copy = best_of(suite["cases"][0])["gbps"], suite["copy_gbps"]
        self.report(rate >= 0.9 * copy, f"pointwise {rate:.0f} GB/s, {rate / copy:.0%} of the copy's {copy:.0f}")
        profiled = self.run("bench", "suite", "-p")
        sound = profiled["whole"][0]["verified"] and profiled["profile"]["gpu"]["events"] == 80
        self.report(sound and not profiled["profile"]["notes"], "bench suite -p: verified, with every launch traced")
        for name in ("old", "new"):
            gemm = self.run("bench", "gemm", "-c", "--configs", name)
            self.verified(gemm, f"bench gemm -c, {name}")
            ours, theirs = best_of(gemm["cases"][-1])["tflops"], config_of(gemm["cases"][-1], "cuBLAS")["tflops"]
            self.report(ours >= 0.45 * theirs, f"{name} at 4096^3: {ours:.0f} TFLOP/s, {ours / theirs:.0%} of cuBLAS")
        self.verified(self.run("bench", "gemm", "-c", "--warm", "--shape", "333x200x72"), "ragged shape, warm cache")

    def failures(self) -> None:
        case = self.run("tune", ROOT / "tests/data/planted")["cases"][0]
        statuses = " ".join(config["status"] for config in case["configs"])
        explained = all(config["message"] for config in case["configs"] if config["status"] != "ok")
        expected = statuses == "compile wrong fault ok ok overrun resources" and case["best"]["MODE"] == 0
        self.report(expected and explained, f"planted configs: {statuses}; the winner is {case['best_name']}")
        # A CUPTI that cannot be loaded, as on a machine with only the driver and NVRTC.
        for major in (12, 13):
            (self.work / f"libcupti.so.{major}").symlink_to(self.work / "empty.so")
        subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", self.work / "empty.so"], check=True)
        path = f"LD_LIBRARY_PATH={self.work}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        run = self.run("bench", "suite", "-p", "--only", "pointwise", prefix=("env", path))
        labelled = run["timing"] == "events" and any("events" in warning for warning in run["warnings"])
        self.report(labelled and run["whole"][0]["verified"], f"without CUPTI: {run['warnings']}")

    def do_bench(self) -> None:
        """The same source, configs and shapes through Triton's timer, compilation excluded."""
        import cupy
        import torch
        from triton.testing import do_bench

        source = (ROOT / "resources/workloads/gemm/gemm.cu").read_text()
        kernels = {}
        for config in self.exhaustive["cases"][0]["configs"]:
            if not config["baseline"]:
                defines = (f"-D{name}={value}" for name, value in config["params"].items())
                kernel = cupy.RawKernel(source, "gemm_bf16", ("-std=c++20", *defines))
                kernel.max_dynamic_shared_size_bytes = config["shared_bytes"]
                kernels[config["name"]] = (kernel, config)
        seconds, winners = 0.0, []
        for case in self.exhaustive["cases"]:
            m, n, k = case["dimensions"].values()
            matrices = [2 * torch.rand(*shape, device="cuda").bfloat16() - 1 for shape in ((m, k), (k, n), (m, n))]
            arguments = (*(matrix.data_ptr() for matrix in matrices), *map(cupy.int32, (m, n, k)))
            start, times = time.perf_counter(), {}
            for name, (kernel, config) in kernels.items():
                tile = config["params"]
                grid = (-(-m // tile["BLOCK_M"]) * -(-n // tile["BLOCK_N"]),)
                block = (32 * tile["num_warps"],)
                launch = functools.partial(kernel, grid, block, arguments, shared_mem=config["shared_bytes"])
                times[name] = do_bench(launch, return_mode="median")
            seconds += time.perf_counter() - start
            winners.append(min(times, key=times.__getitem__))
        print(f"     do_bench: sweep {seconds:.1f} s, worst regret {self.regret([winners])[0]:.2%}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(ROOT / "build/bin/kernelscope"))
    parser.add_argument("--no-peer", action="store_true", help="leave out do_bench")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        checks = Checks(options.program, Path(work))
        checks.tuner()
        checks.built_ins()
        checks.failures()
        if not options.no_peer:
            checks.do_bench()
    return int(checks.misses > 0)


if __name__ == "__main__":
    sys.exit(main())
