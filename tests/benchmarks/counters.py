#!/usr/bin/env python3
"""Hold sampled counters against Nsight Compute and their other targets, on a GPU. It needs PyTorch, nvcc and ncu."""

import collections
import csv
import json
import os
import re
import statistics
import sys
import time

from own_programs import LAUNCHES, PROGRAMS, output, run_checks
from verdicts import LOOPS, Verdicts

MIB = 1 << 20


class Counters(Verdicts):
    def record(self, name, *program, options=(), **variables):
        """The trace, what the program says of itself, and how long `record` outlasted it."""
        trace = self.work / f"{name}.json.gz"
        said = output(self.program, "record", *options, "-o", trace, "--", *program, **variables)
        own = json.loads(said) if said else {}
        return trace, own, time.time() - own.get("end", 0)

    def sampled_kernels(self, trace):
        return self.ask("kernels", trace, "--step", self.ask("summary", trace)["sampling"]["step"])["kernels"]

    def accuracy(self):
        trace, _, _ = self.record("accuracy", *LOOPS, "training", "--seconds", 2)
        flags = "--profile-from-start off --cache-control none --clock-control none --csv --print-units base"
        metrics = "dram__bytes_read.sum,dram__bytes_write.sum"
        naming = ["--print-kernel-base", "mangled"]
        text = output("ncu", *flags.split(), *naming, "--metrics", metrics, *LOOPS, "training", "--count-last")
        counted = collections.Counter()
        for row in csv.DictReader(line for line in text.splitlines() if line.startswith('"')):
            counted[row["Kernel Name"]] += float(row["Metric Value"].replace(",", ""))
        names = dict(zip(output("c++filt", *counted).splitlines(), counted, strict=True))
        rows = [row for row in self.sampled_kernels(trace) if row["min_us"] >= 20 and row["name"] in names]
        errors = [abs(row["bytes"] / counted[names[row["name"]]] - 1) for row in rows]
        median, tail = statistics.median(errors), statistics.quantiles(errors, n=10, method="inclusive")[-1]
        figures = f"median {median:.2%}, 90th percentile {tail:.2%}, worst {max(errors):.2%}"
        self.report(len(rows) >= 10 and median <= 0.02 and tail <= 0.05, f"{len(rows)} kernels beside ncu: {figures}")

    def known(self):
        trace, _, _ = self.record("known", *LOOPS, "known_sizes", "--seconds", 2)
        rows = [row for row in self.sampled_kernels(trace) if row["max_us"] >= 20]
        errors = [row["dram_bytes"] / (2048 * MIB) - 1 for row in rows]
        self.report(len(rows) == 3 and max(map(abs, errors)) <= 0.02, f"a graph of known sizes: {errors}")

    def short(self):
        program = self.built(PROGRAMS / "short.cu")
        # Some 25 MB of a kernel's writes leave the cache during the next.
        for mode, size, most in (("once", 2e9, 0.05), ("apart", 2e9, 0.05), ("loop", 4e8, 0.1)):
            trace, own, _ = self.record(mode, program, mode)
            rows = self.ask("kernels", trace, "--filter", "negate|copy|total")["kernels"]
            errors = [(row["bytes"] or 0) / max(1, row["launches_with_bytes"]) / size - 1 for row in rows]
            self.report(
                len(rows) == 3 and max(map(abs, errors)) <= most,
                f"{mode}: bytes are off by {', '.join(f'{error:+.1%}' for error in errors)}; "
                f"by its own clock it took {own['ms']} ms, and {json.loads(output(program, mode))['ms']} alone",
            )

    def coverage(self):
        output(*LOOPS, "compiled", "--steps", 1)  # So that neither side compiles.
        for name in ("training", "compiled", "decoding"):
            _, plain, _ = self.record(name, *LOOPS, name, "--seconds", 2, options=["--no-counters"])
            trace, own, after_s = self.record(name, *LOOPS, name, "--seconds", 2)
            percent = self.ask("summary", trace)["sampling"]["step_coverage_percent"] or 0
            slowdown = own["step_us"] / plain["step_us"] - 1
            self.report(
                percent > 90 and slowdown <= 0.05 and after_s <= 10,
                f"{name}: {percent:.1f}% of a step measured, {slowdown:+.1%} on {plain['step_us']:.0f} us, "
                f"{own['peak_mb'] - plain['peak_mb']:.0f} MB, ended {after_s:.1f} s after",
            )

    def operators(self):
        for name in ("training", "compiled"):
            trace, own, _ = self.record(f"{name}_operators", *LOOPS, name, "--seconds", 2, options=["--operators"])
            rows = self.sampled_kernels(trace)
            shaped = sum(row["percent"] for row in rows if row["needed_bytes"])
            self.report(
                shaped > 50, f"--operators, {name}: shapes and types for {shaped:.0f}%, {own['step_us']:.0f} us"
            )

    def killed(self):
        trace = self.work / "killed.json.gz"
        line = f"{sys.executable} {PROGRAMS / 'loops.py'} training --seconds 30 & sleep 14; date +%s.%N; kill -9 $!"
        start = time.time()
        killed_s = float(output(self.program, "record", "-o", trace, "--", "sh", "-c", line)) - start
        lost_s = killed_s - max(step["start_us"] + step["wall_us"] for step in self.ask("steps", trace)["steps"]) / 1e6
        percent = self.ask("summary", trace)["sampling"]["step_coverage_percent"] or 0
        self.report(percent > 90, f"killed: {percent:.0f}% of a step is measured; the steps end {lost_s:.2f} s early")

    def rival(self):
        theirs = self.work / "theirs.json"
        trace, _, _ = self.record("rival", *LAUNCHES, "mixed", "--trace", theirs)
        found = self.ask("summary", trace)
        notes = [note["kind"] for note in found["notes"]]
        alone = self.ask("summary", self.record("alone", *LAUNCHES, "mixed")[0])["gpu"]["events"]
        self.report(
            "second_profiler" in notes or found["gpu"]["events"] >= alone,
            f"beside torch.profiler: {found['gpu']['events']} of {alone} events, {notes}; "
            f"it got {self.ask('summary', theirs)['gpu']['events']}",
        )

    def versions(self):
        """KERNELSCOPE_OTHER_CUPTI names a libcupti.so of the other major version, if there is one to try."""
        program = self.work / "copies"
        output("nvcc", "-arch=native", "-o", program, PROGRAMS / "copies.cu")
        for library in {"", os.environ.get("KERNELSCOPE_OTHER_CUPTI", "")}:
            line = f"LD_LIBRARY_PATH={os.path.dirname(library)}:$LD_LIBRARY_PATH LD_PRELOAD={library} "
            line += f"LD_DEBUG=files LD_DEBUG_OUTPUT={self.work}/loaded$$ exec {program}"
            trace, _, _ = self.record("copies", "sh", "-c", line, options=["--metrics", "pcie"])
            loaded = set()
            for log in self.work.glob("loaded*"):
                loaded |= set(re.findall(r"calling init: \S*(libcupti\S+)", log.read_text()))
                log.unlink()
            row = self.sampled_kernels(trace)[0]
            error = row["bytes"] / (512 * MIB) - 1
            self.report(
                abs(error) < 0.02 and row["pcie_write_bytes"] is not None, f"with {loaded}: a copy is {error:+.2%} off"
            )

    def long(self):
        plain = json.loads(output(*LOOPS, "training"))
        trace, own, after_s = self.record("long", *LOOPS, "training", "--seconds", 300)
        added = own["peak_mb"] - plain["peak_mb"]
        size = trace.stat().st_size / 1e6
        self.report(added < 500, f"five minutes: {added:.0f} MB added, a file of {size:.0f} MB, {after_s:.1f} s after")


if __name__ == "__main__":
    names = ["accuracy", "known", "short", "coverage", "operators", "killed", "rival", "versions", "long"]
    sys.exit(run_checks(Counters, names, __doc__))
