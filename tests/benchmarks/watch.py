#!/usr/bin/env python3
"""Check on a GPU that a watch explains rare faults, leaves healthy programs alone, and costs them little."""

import contextlib
import json
import re
import subprocess
import sys
import time

import psutil
from gpu_checks import ROOT
from own_programs import PROGRAMS, output, run_checks
from verdicts import Verdicts

SOURCE = PROGRAMS / "rare_faults.py"
PROGRAM = [sys.executable, SOURCE]


class Watch(Verdicts):
    def watched(self, mode):
        """Its median step, and what the watch noticed."""
        printed = output(self.program, "watch", "-o", self.work / mode, "--", *PROGRAM, mode)
        return json.loads(printed)["step_us"], self.ask("summary", self.work / mode)["captures"]

    def faults(self):
        expected = {"rival": ("slow_gpu", None)}
        for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
            if marked := re.search(r"# FAULT (\w+) (\w+)", line):
                expected[marked[1]] = (marked[2], number)
        for mode, answer in expected.items():
            found = [(event["kind"], event["line"]) for event in self.watched(mode)[1]]
            self.report(found == [answer], f"{mode}: found {found}, for {answer}")

    def rows(self, directory, columns):
        return self.ask("sql", directory, f"SELECT {columns} FROM steps")["rows"][0]

    def healthy(self, mode):
        step_us, events = self.watched(mode)
        (rows,) = self.rows(self.work / mode, "count(*)")
        self.report(rows > 4500 and not events, f"{mode}: {rows} rows, and {len(events)} captures {events}")
        return step_us

    def cheap(self, mode):
        step_us, alone_us = self.healthy(mode), json.loads(output(*PROGRAM, mode, "--steps", 500))["step_us"]
        self.report(step_us < 1.03 * alone_us, f"{mode}: a step takes {step_us:.0f} us, {alone_us:.0f} alone")

    def training(self):
        self.cheap("training")

    def decode(self):
        self.cheap("decode")

    def server(self):
        self.healthy("server")

    def share(self):
        program, directory = [sys.executable, PROGRAMS / "loops.py", "recurrent", "--seconds"], self.work / "share"
        alone = json.loads(output(*program, 3))
        whole = json.loads(output(self.program, "watch", "-o", self.work / "whole", "--", *program, 3))
        part = json.loads(output(self.program, "watch", "--share", 0.25, "-o", directory, "--", *program, 16))
        rows, longest_ns, kinds = self.rows(directory, "count(*), max(duration_ns), count(DISTINCT launches)")
        events = self.ask("summary", directory)["captures"]
        self.report(
            0.15 < rows / part["steps"] < 0.4 and longest_ns < 1e9 and kinds == 1,
            f"a launch-bound step takes {alone['step_us']:.0f} us alone, {whole['step_us']:.0f} watched, and "
            f"{part['step_us']:.0f} with a quarter traced: {rows} rows of {part['steps']} steps; captures {events}",
        )

    def long(self):
        """Thirty million kernels. The memory is that of the watch and of the whole program."""
        program, directory, megabytes = self.built(PROGRAMS / "many_kernels.cu"), self.work / "long", []
        command = [self.program, "watch", "--graph-kernels", "--max-gb", "0.001", "-o", directory]
        with subprocess.Popen([*command, "--", program, "30000"]) as watch:
            while watch.poll() is None:
                family = psutil.Process(watch.pid)
                with contextlib.suppress(psutil.NoSuchProcess):
                    megabytes.append([one.memory_info().rss // 10**6 for one in (family, *family.children())])
                time.sleep(1)
        print("MB, every ten seconds:", megabytes[::10])
        totals = [sum(sizes) for sizes in megabytes]
        size = sum(file.stat().st_size for file in directory.iterdir())
        last, odd = self.rows(directory, "max(step), total(launches != 1000 OR duration_ns NOT BETWEEN 1e6 AND 1e8)")
        self.report(
            max(totals) < 500
            and max(totals[60:]) < 1.1 * max(totals[:60])
            and size < 1e6
            and last > 29_900
            and not odd,
            f"{len(totals)} s, at most {max(totals)} MB, {size} bytes on disk; {odd} odd rows up to step {last}; "
            f"captures {self.ask('summary', directory)['captures']}",
        )

    def marks(self):
        for way, options in (("module", []), ("profiler", ["--bounded"])):
            program = ["env", f"PYTHONPATH={ROOT / 'python'}", sys.executable, PROGRAMS / "marked.py", way]
            trace, directory = self.work / f"{way}.json.zst", self.work / way
            output(self.program, "record", *options, "-o", trace, "--", *program)
            output(self.program, "watch", "-o", directory, "--", *program)
            captures = [directory / event["trace"] for event in self.ask("summary", directory)["captures"]]
            counts = [self.ask("kernels", file, "--top", 1)["kernels"][0]["count"] for file in (trace, *captures)]
            self.report(counts in ([10, 10], [10, 11], [10, 12]), f"{way}: recorded and captured products: {counts}")

    def requested(self):
        directory = self.work / "requested"
        with subprocess.Popen([self.program, "watch", "-o", directory, "--", *PROGRAM, "training"]) as watch:
            while not (directory / "steps-1.csv").exists() and watch.poll() is None:
                time.sleep(0.1)
            trace = output(self.program, "capture", directory).strip()
            watch.terminate()
        samples = self.ask("sql", trace, "SELECT count(*) FROM counters")["rows"][0][0]
        self.report(samples > 0, f"a capture that is asked for has {samples} samples of counters")


if __name__ == "__main__":
    names = ["faults", "training", "decode", "server", "share", "long", "marks", "requested"]
    sys.exit(run_checks(Watch, names, __doc__))
