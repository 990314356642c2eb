#!/usr/bin/env python3
"""Hold record, export and --ncu against their targets on a real GPU, with PyTorch and Triton."""

import argparse
import collections
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gpu_checks import ROOT, Checks, Json, best_of

PROGRAMS = ROOT / "tests/benchmarks/programs"
LAUNCHES = [sys.executable, str(PROGRAMS / "launches.py")]
TRANSFORMER = [sys.executable, str(PROGRAMS / "transformer.py")]
KERNELS = [sys.executable, str(PROGRAMS / "triton_kernels.py")]


def output(*command: Any, **variables: str) -> str:
    return subprocess.check_output([*map(str, command)], env=os.environ | variables, text=True)


def events(trace: Path, category: str) -> list[Json]:
    return [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("cat") == category]


def times_in_model(trace: Path) -> dict[str, tuple[float, Json]]:
    """By kernel_hash: the median duration, and the config."""
    operators = {op["args"]["External id"]: op["args"] for op in events(trace, "cpu_op") if "kernel_hash" in op["args"]}
    durations, configs = collections.defaultdict(list), {}
    for kernel in events(trace, "kernel"):
        if stated := operators.get(kernel["args"].get("External id")):
            durations[stated["kernel_hash"]].append(kernel["dur"])
            sizes = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", stated["kernel_kwargs"])}
            configs[stated["kernel_hash"]] = sizes | {name: stated[name] for name in ("num_warps", "num_stages")}
    return {key: (statistics.median(values), configs[key]) for key, values in durations.items()}


def median_of(case: Json, params: Json) -> float:
    return float(next(one["median_us"] for one in case["configs"] if params.items() <= one["params"].items()))


class OwnPrograms(Checks):
    def summary(self, trace: Path) -> Json:
        return dict(json.loads(output(self.program, "summary", trace, "--json")))

    def export(self) -> None:
        """Side by side, since compiling takes most of the time and nothing is timed."""
        extra = self.work / "extra.json"
        extra.write_text('[{"ROW_BLOCK": 512}, {"ROW_BLOCK": 2048, "num_warps": 8}, {"XBLOCK": 2, "num_warps": 2}]')
        export = [self.program, "export", "--configs", extra, "-o"]
        lists = ["--configs", ROOT / "tests/data/gemm-configs.json", "--reference", "softmax=eager_softmax"]
        with ThreadPoolExecutor() as pool:
            jobs = [
                pool.submit(output, *export, self.work / "model", "--memory-snapshot", "--", *TRANSFORMER),
                pool.submit(output, *export, self.work / "kernels", *lists, "--", *KERNELS),
                pool.submit(output, *TRANSFORMER),
                pool.submit(output, *TRANSFORMER, TORCHINDUCTOR_BENCHMARK_KERNEL="1"),
            ]
        for job in jobs:
            job.result()
        self.report((self.work / "model/memory_snapshot.pickle").stat().st_size > 0, "export --memory-snapshot")

    def awkward(self) -> None:
        program = [sys.executable, PROGRAMS / "awkward.py"]
        plain, exported = output(*program), output(self.program, "export", "-o", self.work / "awkward", "--", *program)
        self.report(exported.startswith(plain), f"a compiled graph with TMA descriptors keeps its results: {plain}")
        self.verified(self.run("bench", self.work / "awkward", "-k", "-c"), "sums that cancel")

    def model(self) -> None:
        trace = self.work / "model.json"
        output(*TRANSFORMER, "--trace", trace)
        run = self.run("bench", self.work / "model", "-k", "-c", "-o", self.work / "model.run.json")
        in_model = times_in_model(trace)
        cases = {case["hash"]: case for case in run["cases"]}
        names = {kernel["name"] for kernel in events(trace, "kernel") if kernel["name"].startswith("triton_")}
        sound = bool(in_model) and set(in_model) <= set(cases) and names <= {case["kernel"] for case in run["cases"]}
        self.report(sound, f"exported {len(set(in_model) & set(cases))} of the trace's {len(in_model)} Triton kernels")
        for case in run["cases"]:
            for config in case["configs"]:
                if config["status"] != "ok":
                    print("   ", case["kernel"][:60], config["name"], config["status"], config["message"][:200])
        self.verified(run, "bench -k -c on the transformer")
        tuned = self.run("tune", self.work / "model")
        self.report(all(best_of(case)["verified"] for case in tuned["cases"]), "tune on the transformer")
        seconds = tuned["seconds"]
        self.report(seconds["checking"] < seconds["total"] / 5, f"checking is under a fifth of tune's {seconds}")
        profiled = self.run("bench", self.work / "model", "-p")
        absent = [kernel["name"] for kernel in profiled["kernels_not_in_workload"]]
        library = {kernel["name"] for kernel in events(trace, "kernel") if not kernel["name"].startswith("triton_")}
        sound = profiled["whole"][0]["verified"] and bool(library) and set(absent) == library
        self.report(sound, f"bench -p: verified; names {len(absent)} of the {len(library)} other kernels")
        attached = ("--with", self.work / "model", "--with", self.work / "model.run.json")
        rows = json.loads(output(self.program, "kernels", trace, *attached, "--json"))["kernels"]
        linked = {
            row["name"] for row in rows if row["bytes_source"] == "workload" and row["alone_us"] and row["best_us"]
        }
        self.report(bool(names) and names <= linked, f"kernels --with links {len(linked)} of {len(names)} Triton rows")
        self.gap(in_model, cases)

    def gap(self, in_model: dict[str, tuple[float, Json]], cases: dict[str, Json]) -> None:
        def gaps(pairs: list[tuple[float, float]]) -> tuple[float, str]:
            each = [abs(alone / inside - 1) for alone, inside in pairs]
            weighted = sum(abs(alone - inside) for alone, inside in pairs) / sum(inside for _, inside in pairs)
            median = statistics.median(each)
            return median, f"{len(each)} kernels, median {median:.1%}, by time {weighted:.1%}, worst {max(each):.0%}"

        median, ours = gaps([(median_of(cases[key], config), us) for key, (us, config) in in_model.items()])
        self.report(median <= 0.05, f"gap to the time in the model: {ours}")
        trace = self.work / "peer.json"
        printed = output(*TRANSFORMER, "--trace", trace, "--time-kernels", TORCHINDUCTOR_BENCHMARK_KERNEL="1")
        (self.work / "peer.txt").write_text(printed)
        alone = {key: 1000 * float(ms) for key, ms in re.findall(r" (\w{10}) ([\d.]+)ms", printed)}
        peer, theirs = gaps([(alone[key[:10]], us) for key, (us, _) in times_in_model(trace).items()])
        self.report(median <= peer, f"the gap of PyTorch's -k: {theirs}")

    def module(self) -> None:
        cache = Path(os.environ["TORCHINDUCTOR_CACHE_DIR"])
        modules = [path for path in cache.rglob("*.py") if "def benchmark_compiled_module" in path.read_text()]
        module = max(modules, key=lambda path: path.stat().st_size)  # The transformer's.
        output(self.program, "export", "-o", self.work / "module", "--max-gb", "0.3", module)
        cases = self.run("tune", self.work / "module")["cases"]
        references = collections.Counter(case["reference"] for case in cases)
        self.report(all(case["best"] for case in cases), f"an Inductor module, within 0.3 GB: {dict(references)}")

    def kernels(self) -> None:
        workload = self.work / "kernels"
        softmax = self.run("bench", workload, "-k", "-c", "--only", "softmax")["cases"][0]
        statuses = {config["params"]["ROW_BLOCK"]: config["status"] for config in softmax["configs"]}
        sound = statuses == {1024: "ok", 512: "wrong", 2048: "ok"} and "eager" in softmax["reference"]
        self.report(sound, f"softmax against {softmax['reference']}: {statuses}")
        gemm = (workload, "--only", "^matmul", "--configs", "old,new")
        exhaustive = self.run("bench", *gemm, "-c", "--samples", "200")
        self.verified(exhaustive, "bench -c on the Triton GEMM")
        sweeps = [self.run("tune", *gemm, "--no-cache") for _ in range(3)]
        seconds = statistics.median(run["seconds"]["measuring"] for run in sweeps)

        def regret(winners: list[Json]) -> float:
            pairs = zip(exhaustive["cases"], winners, strict=True)
            return max(median_of(case, winner) / float(case["best_us"]) - 1 for case, winner in pairs)

        worst = max(regret([case["best"] for case in run["cases"]]) for run in sweeps)
        self.report(worst <= 0.02, f"sweep in {seconds:.3f} s; worst regret of three: {worst:.1%}")
        peers = json.loads(output(*KERNELS, "--peers"))
        for name, factor in (("do_bench", 100), ("inductor", 15)):
            peer = peers[name]
            figures = f"{peer['seconds']:.2f} s, regret {regret(peer['winners']):.1%}"
            self.report(peer["seconds"] >= factor * seconds, f"{name}: {figures}; {peer['seconds'] / seconds:.0f}x")

    def counters(self) -> None:
        run = self.run("bench", "suite", "--ncu", "--only", "pointwise", "-o", self.work / "counted.json")
        best = best_of(run["cases"][0])
        sound = 0.7 < best["dram_bytes"] / best["bytes"] < 1.1 and Path(run["ncu_report"]).stat().st_size > 0
        figures = f"{best['dram_percent']:.0f}% of DRAM's peak, occupancy {best['achieved_occupancy_percent']:.0f}%"
        self.report(sound, f"--ncu: {best['dram_bytes']:.3g} of {best['bytes']:.3g} bytes, {figures}")

    def record(self) -> None:
        traces = {name: self.work / f"{name}.json" for name in ("mixed", "torch", "family", "window", "killed")}

        def record(name: str, *options: str) -> list[Any]:
            # These run at once, and only one process can hold a GPU's counters.
            return [self.program, "record", "--no-counters", "-o", traces[name], *options, "--", *LAUNCHES]

        with ThreadPoolExecutor() as pool:
            jobs = [
                pool.submit(output, *record("mixed"), "mixed"),
                pool.submit(output, *LAUNCHES, "mixed", "--trace", traces["torch"]),
                pool.submit(output, *record("family", "--launcher", f"env {self.program}"), "family"),
                pool.submit(output, *record("window", "--delay", "14", "--duration", "1"), "steady", "--seconds", 15),
            ]
            victim = subprocess.Popen([*record("killed"), "steady", "--seconds", "60"], stderr=subprocess.PIPE)
            assert victim.stderr is not None
            while victim.stderr.readline() not in (b"started\n", b""):
                pass
            time.sleep(5)
            victim.terminate()
        for job in jobs:
            job.result()
        ours, theirs = (collections.Counter(e["name"] for e in events(traces[n], "kernel")) for n in ("mixed", "torch"))
        self.report(ours == theirs, f"record: {ours.total()} kernels; torch.profiler: {theirs.total()}")
        kinds = ("user_annotation", "gpu_memcpy", "cuda_runtime", "cpu_instant_event")
        counts = {kind: len(events(traces["mixed"], kind)) for kind in kinds}
        in_graphs = sum("graph id" in kernel["args"] for kernel in events(traces["mixed"], "kernel"))
        notes = self.summary(traces["mixed"])["notes"]
        self.report(all(counts.values()) and in_graphs == 21 and not notes, f"{counts}, {in_graphs} in graphs, {notes}")
        processes = collections.Counter(kernel["pid"] for kernel in events(traces["family"], "kernel"))
        self.report(sorted(processes.values()) == [101, 1102, 1102], f"children: {sorted(processes.values())} kernels")
        starts = [kernel["ts"] / 1e6 for kernel in events(traces["window"], "kernel")]
        self.report(
            14 <= min(starts) < max(starts) < 15.2, f"delay and duration: {min(starts):.2f}-{max(starts):.2f} s"
        )
        calls, notes = len(events(traces["window"], "cuda_runtime")), self.summary(traces["window"])["notes"]
        self.report(calls >= 0.9 * len(starts) and not notes, f"after a delay: {calls} calls, {notes}")
        killed = self.summary(traces["killed"])
        sound = victim.wait() == -signal.SIGTERM and killed["gpu"]["events"] > 100
        self.report(sound, f"killed: {killed['gpu']['events']} events, {[note['kind'] for note in killed['notes']]}")

    def manual(self) -> None:
        """The manual's examples, as printed."""
        directory = self.work / "manual"
        directory.mkdir(exist_ok=True)
        blocks = {
            page: re.findall(r"```(\w*)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
            for page in ("own-programs.md", "workloads.md", "tuning.md")
        }
        (directory / "model.py").write_text(blocks["own-programs.md"][0][1])
        for name, (_, text) in zip(("saxpy.cu", "saxpy.json"), blocks["workloads.md"], strict=False):
            (directory / name).write_text(text)
        loop = [text for kind, text in blocks["own-programs.md"] if kind == "sh" and "--launcher" not in text]
        script = "".join([*loop, blocks["tuning.md"][0][1], "kernelscope tune saxpy.json"])
        path = {"PATH": f"{Path(self.program).parent}:{os.environ['PATH']}"}
        status = subprocess.run(["sh", "-exc", script], cwd=directory, env=os.environ | path, check=False).returncode
        self.report(status == 0, f"the manual's {script.count('kernelscope')} commands")

    def overhead(self) -> None:
        launches, trace = 200_000, self.work / "loop.json"
        commands: dict[str, list[Any]] = {
            "none": [*LAUNCHES, "loop"],
            "torch": [*LAUNCHES, "loop", "--trace", trace],
            "record": [self.program, "record", "-o", trace, "--", *LAUNCHES, "loop"],
        }
        in_loop, in_all = collections.defaultdict(list), collections.defaultdict(list)
        for name in ("none", "torch", "record", "none", "record", "none", "torch", "record"):
            times = json.loads(output(*commands[name]))
            in_all[name].append((time.time() - times["start"]) / launches * 1e6)
            in_loop[name].append((times["end"] - times["start"]) / launches * 1e6)
        loop, whole = ({name: min(one[name]) - min(one["none"]) for name in one} for one in (in_loop, in_all))
        counted = self.summary(trace)["gpu"]["events"] == launches + 1002
        self.report(
            counted and whole["record"] <= 0.6 * whole["torch"] and loop["record"] <= 0.6 * loop["torch"],
            f"us added to a launch of {min(in_loop['none']):.1f}: record {loop['record']:.2f}, with writing "
            f"{whole['record']:.2f}; torch.profiler {loop['torch']:.2f}, with writing {whole['torch']:.2f}",
        )


def run_checks(kind: type[Checks], everything: list[str], description: str) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("checks", nargs="*", default=everything, help=" ".join(everything))
    parser.add_argument("--program", default=str(ROOT / "build/bin/kernelscope"))
    parser.add_argument("--keep", type=Path, help="work in this directory, and keep it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = options.keep or Path(temporary)
        work.mkdir(exist_ok=True)
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(work / "inductor")
        checks = kind(os.path.abspath(options.program), work)
        for name in options.checks:
            try:
                getattr(checks, name)()
            except Exception:  # One failure must not hide the other results: a GPU can be hard to come by.
                checks.report(False, f"{name}: {traceback.format_exc(-2)}")
    return int(checks.misses > 0)


if __name__ == "__main__":
    names = ["record", "counters", "export", "awkward", "model", "module", "kernels", "manual", "overhead"]
    sys.exit(run_checks(OwnPrograms, names, __doc__))
