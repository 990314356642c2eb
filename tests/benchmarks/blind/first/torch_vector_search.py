"""Searches an index of embeddings that is kept in host memory, shard by shard; a step is one batch of queries."""

import json
import random
import time

import torch
from torch import Tensor
from torch.nn import functional

WIDTH = 768
SHARD_ROWS = [120_000, 120_000, 120_000, 120_000, 120_000, 71_500]
NEIGHBOURS = 10
REQUESTS = 70
WARM_UP = 3


def make_shard(rows: int) -> Tensor:
    vectors = functional.normalize(torch.randn(rows, WIDTH, device="cuda"), dim=1).half()
    return torch.empty(vectors.shape, dtype=vectors.dtype, pin_memory=True).copy_(vectors)


def search(shards: list[Tensor], queries: Tensor) -> tuple[Tensor, Tensor]:
    queries = functional.normalize(queries.cuda(), dim=1).half()
    scores, rows = [], []
    offset = 0
    for shard in shards:
        found = (queries @ shard.to("cuda", non_blocking=True).T).topk(NEIGHBOURS)
        scores.append(found.values)
        rows.append(found.indices + offset)
        offset += len(shard)
    best = torch.cat(scores, dim=1).topk(NEIGHBOURS)
    return best.values.cpu(), torch.cat(rows, dim=1).gather(1, best.indices).cpu()


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    shards = [make_shard(rows) for rows in SHARD_ROWS]
    for request in range(REQUESTS):
        if request == WARM_UP:
            start = time.perf_counter()
        scores, rows = search(shards, torch.randn(random.choice([8, 16, 24, 32]), WIDTH))
        if request % 10 == 0:
            print(f"request {request}: {len(rows)} queries, first match row {rows[0, 0]} at {scores[0, 0]:.3f}")
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": REQUESTS, "mean_step_us": elapsed / (REQUESTS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
