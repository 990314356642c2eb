#!/usr/bin/env python3
"""Hold the reasons that `optimize` gives for its winners against Nsight Compute's counts of both configs.

It takes the directories that optimize.py leaves in the same --keep.
"""

import csv
import json
import subprocess
import sys

from gpu_checks import ROOT
from own_programs import output, run_checks
from verdicts import Verdicts

MOST_KERNELS = 12  # Of each program.
# A reason's words, and the count that must then be higher for the winner.
CLAIMS = {
    "cannot start so many": lambda row: -row["launch__grid_size"],
    "idle for": lambda row: row["sm__cycles_active.avg"] / row["gpc__cycles_elapsed.max"],
    "to and from memory": lambda row: -row["dram__bytes_read.sum"] - row["dram__bytes_write.sum"],
    "spills": lambda row: -row["sass__inst_executed_local_loads"],
    "elements at a time": lambda row: -row["inst_executed"],
    "threads instead of": lambda row: -row["inst_executed"],
    "threads to fill": lambda row: row["sm__warps_active.avg.pct_of_peak_sustained_active"],
    "occupancy of up to": lambda row: row["sm__warps_active.avg.pct_of_peak_sustained_active"],
}
FACTS = {
    "blocks": "launch__grid_size",
    "threads": "launch__block_size",
    "registers": "launch__registers_per_thread",
    "occupancy_percent": "sm__maximum_warps_per_active_cycle_pct",
}


class Row(dict):
    def __getitem__(self, name):
        return float(super().__getitem__(name).replace(",", ""))


def with_winner(workload, index, kernel, config):
    """The kernel's entry, with that config as its only binary."""
    recipe = json.loads((workload / f"kernels/{index}.recipe.json").read_text())
    file = f"kernels/winner{index}.cubin"
    job = {"id": 0, "module": str(workload / recipe["module"]), "config": config, "output": str(workload / file)}
    server = [sys.executable, ROOT / "profiler/python/compile_server.py"]
    compiling = subprocess.Popen(server, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    print(json.dumps(job), file=compiling.stdin, flush=True)

    def finish():
        answer = json.loads(compiling.communicate()[0])
        grid = next(tile["grid"] for tile in recipe["tiles"] if tile["blocks"].items() <= config.items())
        binary = {
            "config": config,
            "file": file,
            "grid": grid,
            "block": [answer["threads"]],
            "shared": answer["shared"],
        }
        return kernel | {"id": f"winner of {kernel['id']}", "binaries": [binary]}

    return finish


class Reasons(Verdicts):
    def duels(self, directory):
        """For kernels that have one shape: the reason, and the two configs as the search measured them."""
        cases = json.loads((directory / "search.json").read_text())["cases"]
        exported = [one["name"] for one in json.loads((directory / "workload/workload.json").read_text())["kernels"]]
        for row in self.ask("summary", directory)["cases"]:
            if exported.count(row["name"]) == 1 and "do not show" not in row["why"]:
                case = next(one for one in cases if one["kernel"] == row["name"])
                own = next(one for one in case["configs"] if one["chosen"])
                winner = next(one for one in case["configs"] if one["params"] == case["best"])
                yield exported.index(row["name"]), row, own, winner

    def counted(self, directory, duels):
        """A row for each own config, and then one for each winner."""
        table = directory / "reasons.csv"
        if not table.exists():
            workload = json.loads((directory / "workload/workload.json").read_text())
            own = [workload["kernels"][index] for index, *_ in duels]
            compiling = [
                with_winner(directory / "workload", one[0], kernel, one[3]["params"])
                for one, kernel in zip(duels, own, strict=True)
            ]
            pairs = directory / "workload/pairs.json"
            pairs.write_text(json.dumps(workload | {"kernels": own + [finish() for finish in compiling], "order": []}))
            report = self.run("bench", pairs, "-k", "--ncu", "-o", directory / "pairs.run.json")["ncu_report"]
            table.write_text(output("ncu", "--import", report, "--csv", "--page", "raw", "--print-units", "base"))
        return list(map(Row, csv.DictReader(table.read_text().splitlines())))[1:]

    def check(self, name):
        directory = self.work / f"{name}.tuned"
        duels = list(self.duels(directory))[:MOST_KERNELS]
        rows = self.counted(directory, duels)
        for (_, said, *configs), *pair in zip(duels, rows, rows[len(duels) :], strict=False):
            wrong = [
                fact
                for config, row in zip(configs, pair, strict=True)
                for fact, metric in FACTS.items()
                if abs(config[fact] - row[metric]) > 0.1
            ]
            wrong += [
                words for words, count in CLAIMS.items() if words in said["why"] and count(pair[1]) <= count(pair[0])
            ]
            times = " for ".join(f"{row['gpu__time_duration.sum'] / 1e3:.1f} us" for row in reversed(pair))
            self.report(not wrong, f"{said['name'][:50]}: {said['why']} Under ncu, {times}; it disputes {wrong}")

    def convolutional(self):
        self.check("convolutional")

    def transformer(self):
        self.check("transformer")

    def decoder(self):
        self.check("decoder")


if __name__ == "__main__":
    sys.exit(run_checks(Reasons, ["decoder", "transformer", "convolutional"], __doc__))
