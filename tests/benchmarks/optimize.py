#!/usr/bin/env python3
"""Hold `optimize` against Inductor's own search, on a GPU. Each side starts with empty caches of its own."""

import json
import math
import statistics
import sys
import time

from own_programs import PROGRAMS, output, run_checks
from verdicts import Verdicts

MODELS = [sys.executable, PROGRAMS / "compiled_models.py"]
INDUCTORS_SEARCH = {"TORCHINDUCTOR_COORDINATE_DESCENT_TUNING": "1", "TORCHINDUCTOR_MAX_AUTOTUNE_POINTWISE": "1"}


def timed(*command, **variables):
    start = time.perf_counter()
    return output(*command, **variables), time.perf_counter() - start


class Optimize(Verdicts):
    def caches(self, name):
        return {
            variable: str(self.work / name / variable)
            for variable in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "KERNELSCOPE_CACHE")
        }

    def triton_us(self, name, *command, **variables):
        """In each step of a recording; and what the program printed."""
        trace = self.work / f"{name}.json.zst"
        record = [self.program, "record", "--no-counters", "--stop-after-steps", 100, "-o", trace, "--"]
        printed = output(*record, *command, **variables)
        steady = [one["name"] for one in self.ask("steps", trace)["steps"][-50:-5:5]]
        totals = [self.ask("kernels", trace, "--step", one, "--filter", "^triton_")["kernels"] for one in steady]
        return statistics.median(sum(row["time_us"] for row in rows) for rows in totals), printed

    def model(self, name):
        program, directory = [*MODELS, name], self.work / f"{name}.tuned"
        ours, theirs = self.caches(f"{name}.ours"), self.caches(f"{name}.theirs") | INDUCTORS_SEARCH
        untuned, first_s = timed(*program, **ours)
        warm_s = timed(*program, **ours)[1]
        before_us = self.triton_us(f"{name}.untuned", *program, **ours)[0]
        command = [self.program, "optimize", "--json", "-o", directory, "--", *program]
        text, ours_s = timed(*command, **ours)
        result = json.loads(text)
        ours_s -= min(warm_s, result["seconds"]["recording"])  # That run is the one that would have compiled.
        (self.work / f"{name}.json").write_text(text)
        print(f"{name}: {result['summary']} {result['configs_tried']} configs, {result['seconds']}", flush=True)
        applied = [self.program, "apply", directory, "--", *program]
        after_us, tuned = self.triton_us(f"{name}.ours", *applied, **ours)
        ours_us = before_us - after_us
        theirs_s = timed(*program, **theirs)[1] - first_s
        theirs_us = before_us - self.triton_us(f"{name}.theirs", *program, **theirs)[0]
        self.report(
            ours_us >= theirs_us and ours_s <= theirs_s / 3,
            f"{name}: saves {ours_us / before_us:.1%} of {before_us:.0f} us in {ours_s:.0f} s; "
            f"Inductor's search saves {theirs_us / before_us:.1%} in {theirs_s:.0f} s, "
            f"beyond a first run of {first_s:.0f}",
        )
        pairs = zip(json.loads(untuned), json.loads(tuned.splitlines()[0]), strict=True)
        agrees = all(math.isclose(one, other, rel_tol=2e-2, abs_tol=1e-2) for one, other in pairs)
        refused = [why for why in result["skipped"].values() if "own config" in why]
        self.report(agrees and not refused, f"{name}: outputs agree: {agrees}; own configs refused: {refused}")
        predicted_us = result["predicted_us"]
        self.report(abs(predicted_us - ours_us) <= ours_us / 4, f"{name}: {predicted_us:.0f} us for {ours_us:.0f}")
        share = result["seconds"]["checking"] / (result["seconds"]["searching"] or math.nan)
        self.report(share < 0.2, f"{name}: checking takes {share:.0%} of the search")
        again = json.loads(output(*command, **ours))["configs_tried"]
        self.report(again == 0, f"{name}: a second run tries {again} configs")

    def convolutional(self):
        self.model("convolutional")

    def transformer(self):
        self.model("transformer")

    def decoder(self):
        self.model("decoder")

    def users(self):
        program = [sys.executable, PROGRAMS / "softmax.py"]
        result = json.loads(output(self.program, "optimize", "--json", "-o", self.work / "softmax", "--", *program))
        self.report(len(result["triton_configs"]) == 1, f"softmax: {result['summary']} {result['triton_configs']}")


if __name__ == "__main__":
    sys.exit(run_checks(Optimize, ["users", "decoder", "transformer", "convolutional"], __doc__))
