#!/usr/bin/env python3
"""Hold found steps, limits and predictions against real programs on a GPU. It needs PyTorch."""

import json
import statistics
import sys

from own_programs import PROGRAMS, Checks, events, output, run_checks

LOOPS = [sys.executable, PROGRAMS / "loops.py"]


class Verdicts(Checks):
    def ask(self, *arguments):
        return json.loads(output(self.program, *arguments, "--json"))

    def built(self, source):
        program = self.work / source.stem
        output("nvcc", "-O2", "-lineinfo", "-arch=native", source, "-o", program)
        return program

    def loops(self):
        limits = {"adversarial": "gpu", "recurrent": "host", "embedding": "copies", "distilling": "gpu"}
        for name, limit in limits.items():
            trace = self.work / f"{name}.json.gz"
            own = json.loads(output(self.program, "record", "-o", trace, "--", *LOOPS, name))
            found = self.ask("steps", trace)
            phase = found["phases"][0]
            # The program gives the mean of all but its first three.
            mean_us = statistics.mean(step["wall_us"] for step in found["steps"][3 - own["steps"] :])
            self.report(
                own["steps"] - 2 <= phase["count"] <= own["steps"]
                and abs(mean_us / own["step_us"] - 1) < 0.1
                and phase["limit"] == limit,
                f"{name}: {phase['count']} of {own['steps']} steps, {mean_us:.0f} us for the program's own "
                f"{own['step_us']:.0f}, limit {phase['limit']}",
            )

    def stopping(self):
        for way, options in (("here", []), ("through a launcher", ["--launcher", f"env {self.program}"])):
            trace = self.work / "stopped.json.gz"
            record = [self.program, "record", "--stop-after-steps", 20, *options, "-o", trace, "--"]
            output(*record, *LOOPS, "training", "--seconds", 60)
            found = self.ask("summary", trace)
            count, seconds = found["phases"][0]["count"], found["wall_us"] / 1e6
            self.report(count >= 20 and seconds < 20, f"--stop-after-steps 20 {way}: {count} steps in {seconds:.1f} s")

    def waits(self):
        built, trace = self.work / "waits", self.work / "waits.json"
        output("nvcc", "-arch=native", PROGRAMS / "waits.cu", "-o", built)
        output(self.program, "record", "-o", trace, "--", built)
        calls = events(trace, "cuda_runtime")
        records = {call["args"]["correlation"] for call in calls if call["name"] == "cudaEventRecord"}
        named = sum(call["args"].get("wait_on_cuda_event_record_corr_id") in records for call in calls)
        polls = sum(call["name"] == "cuStreamQuery" for call in events(trace, "cuda_driver"))
        self.report(named == 100 and polls == 150, f"waits: {named} of 100 name their event; {polls} of 150 polls kept")
        gpu_us = self.ask("steps", trace)["phases"][0]["gpu_time_us"]
        faster = self.ask("whatif", trace, "--faster", "kernel:produce=2")
        gain_us = faster["measured_us"] - faster["predicted_us"]
        self.report(abs(2 * gain_us / gpu_us - 1) < 0.05, f"waits: half of {gpu_us:.0f} us gains {gain_us:.0f} us")

    def predictions(self):
        plain = json.loads(output(sys.executable, PROGRAMS / "changes.py", self.work))
        (self.work / "unprofiled.json").write_text(json.dumps(plain))

        def products_us(side):
            categories = self.ask("summary", self.work / f"tensor_cores_{side}.json")["categories"]
            return next(row["time_us"] for row in categories if row["name"] == "gemm")

        changes = {
            "tensor_cores": ["--faster", f"category:gemm={products_us('before') / products_us('after'):.3f}"],
            "augmentation": ["--remove", "range:augment"],
            "graph": ["--cuda-graph"],
            "checks": ["--no-sync"],
        }
        traced, unprofiled = {}, {}
        for name, change in changes.items():
            before, after = (self.work / f"{name}_{side}.json" for side in ("before", "after"))
            after_us = self.ask("whatif", after)["measured_us"]
            traced[name] = self.ask("whatif", before, *change)["predicted_us"] / after_us - 1
            predicted = self.ask("whatif", before, *change, "--wall-ms", plain[f"{name}_before"] / 1e3)
            unprofiled[name] = predicted["predicted_us"] / plain[f"{name}_after"] - 1
        for what, errors, worst in (("traced", traced, 0.1), ("unprofiled", unprofiled, 0.2)):
            sizes = [abs(error) for error in errors.values()]
            figures = ", ".join(f"{name} {error:+.1%}" for name, error in errors.items())
            self.report(statistics.median(sizes) <= 0.05 and max(sizes) <= worst, f"predictions, {what}: {figures}")


if __name__ == "__main__":
    sys.exit(run_checks(Verdicts, ["loops", "stopping", "waits", "predictions"], __doc__))
