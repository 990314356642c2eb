#!/usr/bin/env python3
"""Check on a GPU that kernels get their causes, that samples agree with Nsight Compute's, and what they cost.

It needs ../shared/clinic.
"""

import re
import sys
import time

from harm import CLINIC
from lines import mean_step_us
from own_programs import PROGRAMS, output, run_checks
from verdicts import Verdicts

NCU = ["ncu", "--set=full", "--import-source=yes", "--clock-control=none", "--force-overwrite"]


class Stalls(Verdicts):
    def built(self, source):
        program = self.work / source.stem
        output("nvcc", "-O2", "-lineinfo", "-arch=native", source, "-o", program)
        return program

    def sampled(self, name, *command):
        trace = self.work / f"{name}.json.zst"
        return trace, output(self.program, "record", "--stalls", "-o", trace, "--", *command)

    def counted(self, name, launches, *command):
        report = self.work / f"{name}.ncu-rep"
        output(*NCU, f"--launch-count={launches}", "-o", report, *command)
        return report

    def inside(self, file, kernel):
        return self.ask("lines", file, "--kernel", rf"\b{kernel}\b")

    def agreement(self):
        program = self.built(CLINIC / "kernels.cu")
        alone_us = mean_step_us(output(program))
        trace, printed = self.sampled("clinic", program)
        self.report(
            mean_step_us(printed) < 1.03 * alone_us, f"a step takes {mean_step_us(printed)} us, {alone_us} alone"
        )
        report = self.counted("clinic", 4, program)
        for kernel in ("scale", "rowSums", "histogram", "falloff"):
            ours, theirs = (
                {(line["file"], line["line"]): line["percent"] for line in self.inside(file, kernel)["lines"]}
                for file in (trace, report)
            )
            apart = max(abs(ours.get(place, 0) - theirs.get(place, 0)) for place in ours | theirs)
            self.report(apart <= 5, f"{kernel}: its lines' shares are at most {apart:.1f} points from Nsight Compute's")

    def causes(self):
        source = PROGRAMS / "faulty_kernels.cu"
        text = source.read_text()
        expected = dict.fromkeys(re.findall(r"void (healthy\w+)", text))
        for number, line in enumerate(text.splitlines(), 1):
            if marked := re.search(r"// CAUSE (\w+) (\w+)", line):
                expected[marked[1]] = (marked[2], number)
        program = self.built(source)
        files = {
            "report": self.counted("faulty", len(expected), program, 1),
            "samples": self.sampled("faulty", program)[0],
        }
        for way, file in files.items():
            for kernel, answer in expected.items():
                first = next(((one["kind"], one["line"]) for one in self.inside(file, kernel)["causes"]), None)
                cannot_tell = way == "samples" and answer and answer[0] == "divergence"
                self.report(
                    first == answer or (cannot_tell and not first), f"{way}: {kernel} has {first}, for {answer}"
                )

    def threads(self):
        """A backward pass launches from a thread of its own."""
        program = [sys.executable, PROGRAMS / "loops.py", "training", "--seconds", 2]
        seconds = []
        for _ in range(20):
            start = time.monotonic()
            output(
                "timeout", 60, self.program, "record", "--stalls", "-o", self.work / "threads.json.zst", "--", *program
            )
            seconds.append(time.monotonic() - start)
        samples = self.ask("sql", self.work / "threads.json.zst", "SELECT total(samples) FROM stalls")["rows"][0][0]
        self.report(
            samples > 0, f"20 recordings ended, in at most {max(seconds):.0f} s; the last has {samples} samples"
        )


if __name__ == "__main__":
    sys.exit(run_checks(Stalls, ["agreement", "causes", "threads"], __doc__))
