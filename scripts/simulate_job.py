#!/usr/bin/env python3
"""Write the Ranks page's sample: a simulated data-parallel job in which one rank's data loader is slow.

No figure in it was measured. It is simulated because a real one needs several GPUs.
"""

import gzip
import json
import random
from pathlib import Path
from typing import Any

RANKS, STEPS, LAYERS = 8, 8, 6
LATE_RANK, FIRST_LATE_STEP = 5, 2
BUCKET_ELEMENTS = 12_500_000
HOST, GPU, COMPUTE_STREAM, NCCL_STREAM = 100, 0, 7, 20
LAYER_KERNELS = (("gemm", 1500), ("softmax", 250), ("layer_norm", 120), ("elementwise_kernel", 180))
DIRECTORY = Path(__file__).resolve().parents[1] / "resources/samples/simulated_job"

chance = random.Random(1)


def about(microseconds: float) -> int:
    return round(microseconds * chance.uniform(0.98, 1.02))


class Rank:
    def __init__(self, number: int) -> None:
        self.number = number
        self.events: list[dict[str, Any]] = []
        self.host_us = self.compute_us = self.nccl_us = 0

    def add(self, category: str, name: str, row: tuple[int, int], start: int, end: int, **facts: Any) -> None:
        place = {"pid": row[0], "tid": row[1], "ts": start, "dur": end - start}
        self.events.append({"ph": "X", "cat": category, "name": name, **place, "args": facts})

    def on_host(self, category: str, name: str, microseconds: int, **facts: Any) -> None:
        self.add(category, name, (HOST, HOST), self.host_us, self.host_us + microseconds, **facts)
        self.host_us += microseconds

    def launch(self, name: str, stream: int, start: int, end: int, **facts: Any) -> None:
        correlation = len(self.events)
        self.on_host("cuda_runtime", "cudaLaunchKernel", 8, correlation=correlation)
        self.add("kernel", name, (GPU, stream), start, end, device=GPU, stream=stream, correlation=correlation, **facts)

    def compute(self, name: str, microseconds: float) -> None:
        start = max(self.compute_us, self.host_us + 10)
        self.compute_us = start + about(microseconds)
        self.launch(f"simulated_{name}", COMPUTE_STREAM, start, self.compute_us)

    def write(self) -> None:
        trace = {
            "deviceProperties": [{"id": GPU, "name": "Simulated GPU"}],
            "distributedInfo": {"backend": "nccl", "rank": self.number, "world_size": RANKS},
            "traceEvents": self.events,
        }
        (DIRECTORY / f"rank{self.number}.json.gz").write_bytes(gzip.compress(json.dumps(trace).encode(), mtime=0))


def all_reduce(ranks: list[Rank], elements: int) -> None:
    """Each rank joins when its gradients are ready, and all leave together."""
    starts = [max(rank.compute_us, rank.nccl_us) for rank in ranks]
    end = max(starts) + about(30 + elements / 15_000)
    facts: dict[str, Any] = {"Collective name": "allreduce", "dtype": "Float", "Group size": RANKS}
    facts |= {"In msg nelems": elements, "Out msg nelems": elements, "Process Group Name": "0"}
    for rank, start in zip(ranks, starts, strict=True):
        rank.launch("ncclDevKernel_AllReduce_simulated", NCCL_STREAM, start, end, **facts)
        rank.nccl_us = end


def step(ranks: list[Rank], number: int) -> None:
    starts = [rank.host_us for rank in ranks]
    for rank in ranks:
        is_late = rank.number == LATE_RANK and number >= FIRST_LATE_STEP
        rank.on_host("user_annotation", "load_batch", about(chance.uniform(7000, 12000) if is_late else 500))
        for name, microseconds in LAYER_KERNELS * LAYERS:
            rank.compute(name, microseconds)
    for layer in range(LAYERS):
        for rank in ranks:
            for name, microseconds in LAYER_KERNELS:
                rank.compute(f"{name}_backward", 2 * microseconds)
        all_reduce(ranks, BUCKET_ELEMENTS * (3 if layer == LAYERS - 1 else 1))
    for rank, start in zip(ranks, starts, strict=True):
        rank.compute_us = rank.nccl_us
        rank.compute("multi_tensor_apply_kernel", 1200)
        rank.on_host("cuda_runtime", "cudaStreamSynchronize", rank.compute_us + 5 - rank.host_us)
        rank.add("user_annotation", f"ProfilerStep#{number}", (HOST, HOST), start, rank.host_us)


def main() -> None:
    ranks = [Rank(number) for number in range(RANKS)]
    for number in range(STEPS):
        step(ranks, number)
    DIRECTORY.mkdir(exist_ok=True)
    for rank in ranks:
        rank.write()


if __name__ == "__main__":
    main()
