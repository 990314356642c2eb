#!/usr/bin/env python3
"""Hold finding steps, predicting, a job of many ranks and a large Nsight Systems report against their targets.

It needs the release build and the folder of recordings, and the last part needs nsys on the PATH.
It writes about 4 GB into the work directory, and uses that again if it is there.
"""

import argparse
import gzip
import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from scaling import write_trace
from trace_load import BIN, ROOT, Benchmark, side_by_side, summary


def rank_events(megabytes):
    """Steps of 2,000 operators with a kernel each, and an all-reduce after every hundred."""
    text, size, launch, step = [], 0, 0, 0

    def add(category, name, start, length, row, **arguments):
        nonlocal size
        event = {"ph": "X", "cat": category, "name": name, "pid": row[0], "tid": row[1], "ts": start, "dur": length}
        text.append(json.dumps(event | {"args": arguments}))
        size += len(text[-1]) + 2

    while size < megabytes * 1e6:
        step += 1
        add("user_annotation", f"ProfilerStep#{step}", 20 * launch + 100, 20 * 2000, (1, 1))
        for _ in range(2000):
            at, launch = 20 * launch + 101, launch + 1
            shapes = {"Input Dims": [[64 + launch % 20, 64], [64, 64]], "Input type": ["float", "float"]}
            add("cpu_op", "aten::mm", at, 10, (1, 1), **shapes)
            add("cuda_runtime", "cudaLaunchKernel", at + 2, 5, (1, 1), correlation=launch)
            name = f"gemm_{launch % 100}" if launch % 100 else "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
            add("kernel", name, at + 8, 10, (0, 7), device=0, stream=7, correlation=launch)
    return ",\n".join(text)


class LargeInputs(Benchmark):
    def analysis(self, trace):
        runs = [json.loads(subprocess.check_output([BIN / "benchmark_analysis", trace])) for _ in range(self.repeats)]
        return {key: statistics.median(run[key] for run in runs) for key in runs[0]}

    def unmarked(self, source, megabytes):
        path = self.work / f"{source}.{megabytes}.unmarked.json"
        if not path.exists():
            marked = self.trace(source, megabytes)
            with path.open("wb") as out:
                subprocess.run(["sed", "s/ProfilerStep#[0-9]*/train/", marked], stdout=out, check=True)
            marked.unlink()
        return path

    def detection(self):
        small, large = (self.analysis(self.unmarked("gpt2_train_eager", size)) for size in (100, 1000))
        print(f"1 GB with no markers: {large['steps']} steps in {large['detection']:.2f} s")
        self.report("percent added to loading", 100 * large["detection"] / large["loading"], 15)
        self.report("time for ten times the input", large["detection"] / small["detection"], 15)

    def prediction(self):
        trace = write_trace(self.work / "long_steps.json", launches=300_000, steps=3)
        print("A step of 100,000 kernels, each with its launch and operator:")
        self.report("ms for a prediction", 1e3 * self.analysis(trace)["prediction"], 100)

    def ranks(self):
        job, count = self.work / "job", 256
        if not job.exists():
            job.mkdir()
            events = gzip.compress(f"{rank_events(50)}]}}".encode())
            for rank in range(count):
                head = f'{{"distributedInfo": {{"rank": {rank}, "world_size": {count}}}, "traceEvents": ['
                (job / f"rank{rank}.json.gz").write_bytes(gzip.compress(head.encode()) + events)
        (cost,) = side_by_side([summary(job)], 1)
        print(f"{count} ranks of 50 MB: {cost.seconds:.0f} s")
        self.report("MB", cost.peak_mb, 2000)

    def grown_report(self, kernels):
        """A real report's kernels and their launches, over and over."""
        path = self.work / "large.sqlite"
        if path.exists():
            return path
        path.write_bytes(gzip.decompress((self.shared / "native/nsys_train_metrics.sqlite.gz").read_bytes()))
        kernel, call = "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME"
        with closing(sqlite3.connect(path)) as database, database:
            for table in ("GPU_METRICS", "NVTX_EVENTS", "CUPTI_ACTIVITY_KIND_MEMSET"):
                database.execute(f"DELETE FROM {table}")
            database.execute(f"DELETE FROM {call} WHERE correlationId NOT IN (SELECT correlationId FROM {kernel})")
            count, end, ids = database.execute(f"SELECT count(), max(end), max(correlationId) FROM {kernel}").fetchone()
            length = end - database.execute(f"SELECT min(start) FROM {call}").fetchone()[0] + 10_000
            shifts = {"start": length, "end": length, "correlationId": ids}
            for table in (kernel, call):
                names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
                columns = ", ".join(f'"{name}" + {shifts[name]} * :n' if name in shifts else name for name in names)
                database.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
                copies = ({"n": n} for n in range(1, -(-kernels // count)))
                database.executemany(f"INSERT INTO {table} SELECT {columns} FROM first_{table}", copies)
        return path

    def nsight(self):
        if not shutil.which("nsys"):
            sys.exit("there is no nsys on the PATH")
        kernels = 5_000_000
        report = self.grown_report(kernels)
        stats = ["nsys", "stats", "--report", "cuda_gpu_kern_sum", report]
        ours, theirs = side_by_side([summary(report), stats], self.repeats)
        print(f"{kernels:,} kernels and their launches: {ours.peak_mb:.0f} MB; nsys stats {theirs.peak_mb:.0f} MB")
        self.report("seconds, against those of nsys stats", ours.seconds, theirs.seconds)
        self.report("bytes for each event", 1e6 * ours.peak_mb / (2 * kernels), 100)

    def sql(self):
        report = self.grown_report(5_000_000)
        by_name = "SELECT value, total FROM (SELECT demangledName AS id, sum(end - start) AS total "
        by_name += "FROM CUPTI_ACTIVITY_KIND_KERNEL GROUP BY demangledName) JOIN StringIds USING (id)"
        (theirs,) = side_by_side([["sqlite3", report, by_name]], self.repeats)
        ours = json.loads(subprocess.check_output([BIN / "benchmark_query", report]))
        print(f"Five million kernels, opened in {ours['opening']:.1f} s:")
        self.report("seconds for the sum by name, against those of sqlite3", ours["by_name"], theirs.seconds)
        self.report("ms for one step's launches, the first time", 1e3 * ours["first_step"], 50)
        self.report("ms for another's", 1e3 * ours["second_step"], 50)


def main():
    parts = ["detection", "prediction", "ranks", "sql", "nsight"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    benchmark = LargeInputs(options.shared, options.work, options.repeats, None)
    for part in options.only or parts:
        getattr(benchmark, part)()
    return int(benchmark.misses > 0)


if __name__ == "__main__":
    sys.exit(main())
