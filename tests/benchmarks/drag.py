#!/usr/bin/env python3
"""Check on a GPU that a recording tells how long its step would take unrecorded."""

import statistics
import subprocess
import sys

from own_programs import PROGRAMS, run_checks
from verdicts import Verdicts

LOOPS = ["perceptron", "mobilenet", "language", "diffusion", "recurrent"]
STEPS = 202


class Drag(Verdicts):
    def estimates(self):
        """They start together, and then take turns, since a host's speed wanders."""
        runs = []
        for name in LOOPS:
            for turn in range(5):
                trace = self.work / f"{name}-{turn}.json.zst" if turn % 2 else None
                recording = [self.program, "record", "-o", trace, "--"] if trace else []
                command = [*recording, sys.executable, PROGRAMS / "small_loops.py", name]
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
                runs.append((name, trace, process))
        for _, _, process in runs:
            process.stdout.readline()
        steps_us = [float(process.communicate("\n")[0]) for _, _, process in runs]
        for name in LOOPS:
            own = [(trace, us) for (other, trace, _), us in zip(runs, steps_us, strict=True) if other == name]
            alone_us = sorted(round(us) for trace, us in own if not trace)
            for trace, us in own[1::2]:
                summary = self.ask("summary", trace)
                # The loop that is found may be an inner one, and holds the wait for its turn.
                drag_us = summary["loop"]["mean_step_us"] - summary["unrecorded_step_us"]
                estimate = us - drag_us * summary["loop"]["steps"] / STEPS
                self.report(
                    abs(estimate / statistics.median(alone_us) - 1) <= 0.1,
                    f"{name}: {us:.0f} us recorded, {estimate:.0f} estimated, {alone_us} alone",
                )


if __name__ == "__main__":
    sys.exit(run_checks(Drag, ["estimates"], __doc__))
