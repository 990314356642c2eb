#!/usr/bin/env python3
"""Hold `optimize` against max-autotune, on a GPU. Each side starts with empty caches of its own."""

import json
import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from own_programs import PROGRAMS, output, run_checks
from turns import Run, saving_us, take_turns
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
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.time_ratios = {}

    def caches(self, name):
        return {
            variable: str(self.work / name / variable)
            for variable in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "KERNELSCOPE_CACHE")
        }

    def tuned(self, name, program):
        """Its result, and the command that runs the program with the winners."""
        directory, caches = self.work / f"{name}.tuned", self.caches(name)
        result, seconds = timed(self.program, "optimize", "--json", "-o", directory, "--", *program, *LONG, **caches)
        (self.work / f"{name}.json").write_text(json.dumps(result))
        stages = {stage: round(value, 1) for stage, value in result["seconds"].items()}
        print(f"     {name}: {result['summary']} {result['configs_tried']} configs, {stages}", flush=True)
        for remark in result["reruns"] + result["warnings"]:
            print(f"     {name}: {remark}", flush=True)
        # The recording is the program's own start, which either side has.
        result["extra_s"] = seconds - result["seconds"]["recording"]
        return result, [self.program, "apply", directory, "--", *program]

    def model(self, name):
        program, caches = [*MODELS, name], self.caches(name)
        with Run(*program, **caches) as plain:
            result, applying = self.tuned(name, program)
            with ThreadPoolExecutor() as pool:
                applied, twin = pool.map(lambda command: Run(*command, **caches), (applying, program))
            with applied:
                with twin:
                    take_turns(plain, twin, applied)
                self.check_stated(name, result, plain, twin, applied)
                self.check_peer(name, result, plain, applied)

    def check_stated(self, name, result, plain, twin, applied):
        """The twin is a second plain run. It shows how far two processes differ by chance."""
        step = result["step"]
        stated_us, margin_us = step["before_us"] - (step["after_us"] or step["before_us"]), step["margin_us"] or 0
        saved_us, noise_us = saving_us(plain, applied)
        chance_us = plain.step_us() - twin.step_us()
        plain_margin_us = math.hypot(noise_us, chance_us)
        self.report(
            abs(stated_us - saved_us) <= margin_us + plain_margin_us and margin_us < step["before_us"] / 100,
            f"{name}: it states {stated_us:.1f} ± {margin_us:.1f} of {step['before_us']:.1f} us; plain runs save "
            f"{saved_us:.1f} ± {plain_margin_us:.1f} of {plain.step_us():.1f}, and two differ by {chance_us:.1f}",
        )
        refused = [why for why in result["skipped"].values() if "own config" in why]
        is_right = agree(plain.printed, applied.printed)
        self.report(is_right and not refused, f"{name}: outputs agree; own configs refused: {refused}")

    def check_peer(self, name, result, plain, applied):
        with Run(*MODELS, name, "--mode", "max-autotune-no-cudagraphs", **self.caches(f"{name}.peer")) as peer:
            take_turns(plain, applied, peer)

        def share(slower, faster):
            saved_us, margin_us = saving_us(slower, faster)
            return f"{saved_us / plain.step_us():.2%} ± {margin_us / plain.step_us():.2%}"

        ours_s, peer_s = result["extra_s"], peer.start_s - plain.start_s
        self.time_ratios[name] = ours_s / peer_s
        self.report(
            applied.step_us() <= peer.step_us() and ours_s <= peer_s,
            f"{name}: saves {share(plain, applied)} of {plain.step_us():.0f} us in {ours_s:.1f} s, and max-autotune "
            f"{share(plain, peer)} in {peer_s:.1f} s; a lead of {share(peer, applied)}, "
            f"after a first start of {plain.start_s:.0f} s",
        )

    def times(self):
        """One of the three models may take over a third of the peer's time."""
        quick = [name for name, ratio in self.time_ratios.items() if ratio <= 1 / 3]
        self.report(len(quick) >= 2, f"of {list(self.time_ratios)}, within a third of the peer's time: {quick}")

    def convolutional(self):
        self.model("convolutional")

    def transformer(self):
        self.model("transformer")

    def decoder(self):
        self.model("decoder")

    def hard(self, kind, kernels, reruns, launcher=()):
        """Each of `kernels` begins the name of one that must keep a winner."""
        program = [sys.executable, *launcher, HARD, kind]
        result, applying = self.tuned(kind, program)
        applied, plain = (timed(*command, **self.caches(kind))[0] for command in (applying, program))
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

    def stem(self):
        self.hard("stem", ["convolution"], 1)


if __name__ == "__main__":
    names = ["descriptors", "graph", "ranks", "products", "stem", "decoder", "transformer", "convolutional", "times"]
    sys.exit(run_checks(Optimize, names, __doc__))
