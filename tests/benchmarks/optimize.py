#!/usr/bin/env python3
"""Hold `optimize` against max-autotune, on a GPU. Each side starts with empty caches of its own."""

import json
import math
import sys
import time

from own_programs import PROGRAMS, output, run_checks
from verdicts import Verdicts

MODELS = [sys.executable, PROGRAMS / "compiled_models.py"]
HARD = PROGRAMS / "hard_to_tune.py"
LONG = ["--seconds", 600]  # `optimize` ends the program long before.


def timed(*command, **variables):
    """What it printed last, and its seconds."""
    start = time.perf_counter()
    return json.loads(output(*command, **variables)), time.perf_counter() - start


def agree(first, second):
    pairs = zip(first["results"], second["results"], strict=True)
    return all(math.isclose(one, other, rel_tol=2e-2, abs_tol=2e-2) for one, other in pairs)


class Optimize(Verdicts):
    def caches(self, name):
        return {
            variable: str(self.work / name / variable)
            for variable in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "KERNELSCOPE_CACHE")
        }

    def tuned(self, name, program):
        """Its result and its seconds; and what the program printed under `apply`."""
        directory, caches = self.work / f"{name}.tuned", self.caches(name)
        result, seconds = timed(self.program, "optimize", "--json", "-o", directory, "--", *program, *LONG, **caches)
        (self.work / f"{name}.json").write_text(json.dumps(result))
        stages = {stage: round(value, 1) for stage, value in result["seconds"].items()}
        print(f"     {name}: {result['summary']} {result['configs_tried']} configs, {stages}", flush=True)
        for remark in result["reruns"] + result["warnings"]:
            print(f"     {name}: {remark}", flush=True)
        return result, seconds, timed(self.program, "apply", directory, "--", *program, **caches)[0]

    def model(self, name):
        program = [*MODELS, name]
        plain, first_s = timed(*program, **self.caches(name))
        result, ours_s, applied = self.tuned(name, program)
        ours_s -= result["seconds"]["recording"]  # That is the program's own start, which either side has.
        step, saved_us = result["step"], plain["step_us"] - applied["step_us"]
        stated_us, margin_us = step["before_us"] - (step["after_us"] or step["before_us"]), step["margin_us"] or 0
        plain_margin_us = math.hypot(plain["margin_us"], applied["margin_us"])
        self.report(
            abs(stated_us - saved_us) <= margin_us + plain_margin_us and margin_us < step["before_us"] / 100,
            f"{name}: it states {stated_us:.1f} ± {margin_us:.1f} of {step['before_us']:.1f} us; "
            f"plain runs save {saved_us:.1f} ± {plain_margin_us:.1f} of {plain['step_us']:.1f}",
        )
        refused = [why for why in result["skipped"].values() if "own config" in why]
        self.report(agree(plain, applied) and not refused, f"{name}: outputs agree; own configs refused: {refused}")
        share = saved_us / plain["step_us"]
        print(f"     {name}: saves {share:.1%} in {ours_s:.0f} s, after a first run of {first_s:.0f}")
        (self.work / f"{name}.figures").write_text(json.dumps([plain["step_us"], first_s, saved_us, ours_s]))

    def peer(self):
        """For each model that has been tuned in this directory. One of the three may take over a third of its time."""
        slow, tuned = [], sorted(self.work.glob("*.figures"), key=lambda path: path.stat().st_mtime)
        for figures in tuned:
            name, (step_us, first_s, saved_us, ours_s) = figures.stem, json.loads(figures.read_text())
            peer, peer_s = timed(*MODELS, name, "--mode", "max-autotune-no-cudagraphs", **self.caches(f"{name}.peer"))
            peers_us, peer_s = step_us - peer["step_us"], peer_s - first_s
            if ours_s > peer_s / 3:
                slow.append(name)
            self.report(
                saved_us >= peers_us and ours_s <= peer_s,
                f"{name}: saves {saved_us / step_us:.1%} of the step in {ours_s:.0f} s, and max-autotune "
                f"{peers_us / step_us:.1%} ± {peer['margin_us'] / step_us:.1%} in {peer_s:.0f} s",
            )
        self.report(len(slow) <= 1 and len(tuned) > len(slow), f"of {len(tuned)}, over a third of its time: {slow}")

    def convolutional(self):
        self.model("convolutional")

    def transformer(self):
        self.model("transformer")

    def decoder(self):
        self.model("decoder")

    def hard(self, kind, kernels, reruns, launcher=()):
        """Each of `kernels` begins the name of one that must keep a winner."""
        program = [sys.executable, *launcher, HARD, kind]
        result, _, applied = self.tuned(kind, program)
        plain = timed(*program, **self.caches(kind))[0]
        kept = [one["name"] for one in result["kernels"] if one["status"] == "kept"]
        are_kept = all(any(name.startswith(start) for name in kept) for start in kernels)
        self.report(
            are_kept and len(result["reruns"]) == reruns and agree(plain, applied),
            f"{kind}: keeps {kept}; plain runs take {plain.get('step_us')} us, and {applied.get('step_us')} applied; "
            f"left out {result['skipped']}",
        )

    def descriptors(self):
        self.hard("descriptors", ["host_described", "device_described"], 0)

    def graph(self):
        self.hard("graph", ["row_sums"], 1)

    def ranks(self):
        self.hard("ranks", ["row_sums"], 0, ["-m", "torch.distributed.run", "--nproc-per-node=2"])

    def products(self):
        self.hard("products", [("mm", "addmm")], 1)


if __name__ == "__main__":
    names = ["descriptors", "graph", "ranks", "products", "decoder", "transformer", "convolutional", "peer"]
    sys.exit(run_checks(Optimize, names, __doc__))
