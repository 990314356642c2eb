#!/usr/bin/env python3
"""Check on a GPU that a watch explains rare faults, leaves healthy programs alone, and costs them little."""

import json
import re
import subprocess
import sys
import time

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

    def healthy(self):
        for mode in ("training", "decode", "server"):
            step_us, events = self.watched(mode)
            self.report(not events, f"{mode}: {len(events)} captures")
            if mode != "server":
                alone_us = json.loads(output(*PROGRAM, mode, "--steps", 500))["step_us"]
                self.report(step_us < 1.03 * alone_us, f"{mode}: a step takes {step_us:.0f} us, {alone_us:.0f} alone")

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
    sys.exit(run_checks(Watch, ["faults", "healthy", "requested"], __doc__))
