#!/usr/bin/env python3
"""Check on a GPU that kernels get their causes, that samples agree with Nsight Compute's, and what they cost.

It needs ../shared/clinic.
"""

import os
import re
import select
import shlex
import signal
import subprocess
import sys
import time

from harm import CLINIC
from lines import mean_step_us
from own_programs import PROGRAMS, output, run_checks
from verdicts import Verdicts

NCU = ["ncu", "--set=full", "--import-source=yes", "--clock-control=none", "--force-overwrite"]


class Stalls(Verdicts):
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

    def duration(self):
        """Beyond the program's own time, to measure every kernel of one step. ncu is ended once it has lost."""
        program = [sys.executable, PROGRAMS / "loops.py", "training"]
        trace = self.work / "step.json.zst"

        def seconds_of(*command):
            start = time.monotonic()
            subprocess.run([*map(str, command)], stdout=subprocess.DEVNULL, check=False)
            return time.monotonic() - start

        seconds_of(*program)  # Its first start is slower.
        alone = seconds_of(*program)
        ours = seconds_of(self.program, "record", "--stalls", "-o", trace, "--", *program) - alone
        print(f"     {alone:.1f} s alone, and {ours:.1f} s more with --stalls", flush=True)
        ncu = [*NCU, "--profile-from-start=off", "-o", self.work / "step.ncu-rep"]
        theirs = seconds_of("timeout", "-k", 2, alone + 11 * ours, *ncu, *program, "--count-last") - alone
        self.report(ours < theirs / 10 and self.samples_in(trace) > 0, f"and at least {theirs:.1f} s more under ncu")

    def samples_in(self, trace):
        return self.ask("sql", trace, "SELECT total(samples) FROM stalls")["rows"][0][0]

    def one_launch(self):
        """The command that a kernel's page offers."""
        program = self.built(CLINIC / "kernels.cu")
        trace, report = self.sampled("offer", program)[0], self.work / "offer.ncu-rep"
        offer = re.search("ncu --.*", output(self.program, "lines", trace, "--kernel", "rowSums"))[0]
        output(*({"REPORT": report, "COMMAND": program}.get(word, word) for word in shlex.split(offer)))
        first = self.ask("lines", trace, "--with", report, "--kernel", "rowSums")["causes"][0]
        self.report(first["kind"] == "bank_conflicts" and "-way" in str(first), f"one launch under ncu: {first}")

    def threads(self):
        """They start together, and then take turns, since only one process can sample a GPU."""
        count = 20
        traces = [self.work / f"threads-{turn}.json.zst" for turn in range(count)]
        program = [sys.executable, PROGRAMS / "threaded.py"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        records = [
            subprocess.Popen([self.program, "record", "--stalls", "-o", trace, "--", *program], **pipes)
            for trace in traces
        ]
        ids, hangs = [int(record.stdout.readline()) for record in records], 0
        for record, process in zip(records, ids, strict=True):
            ending = os.pidfd_open(process)
            print(file=record.stdin, flush=True)
            if not select.select([ending], [], [], 30)[0]:
                hangs += 1
                os.kill(process, signal.SIGKILL)
        failures = sum(record.wait() != 0 for record in records)
        sampled = sum(self.samples_in(trace) > 0 for trace in traces)
        self.report(
            not hangs and not failures and sampled == count,
            f"of {count} recordings, {hangs} hung, {failures} failed, and {sampled} have samples",
        )


if __name__ == "__main__":
    sys.exit(run_checks(Stalls, ["agreement", "causes", "duration", "one_launch", "threads"], __doc__))
