"""A long loop with one rare fault, or none. The line of each fault is marked. It prints its median step."""

import argparse
import gc
import json
import multiprocessing
import random
import statistics
import threading
import time

import torch
from torch import nn

FAULTY_STEP = 3000


class Samples(torch.utils.data.Dataset):
    def __init__(self, steps, stalls):
        self.steps, self.stalls = steps, stalls

    def __len__(self):
        return self.steps

    def __getitem__(self, index):
        if self.stalls and index == FAULTY_STEP:
            time.sleep(1)
        return torch.tensor(float(index))


def rival(start):
    matrix = torch.randn(8192, 8192, device="cuda")
    (matrix @ matrix).sum().item()
    start.wait(120)
    for _ in range(40):
        (matrix @ matrix).sum().item()


def train(mode, steps):
    model = nn.Sequential(*(nn.Sequential(nn.Linear(2048, 2048), nn.GELU()) for _ in range(3))).cuda().bfloat16()
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    batch = torch.randn(16384, 2048, device="cuda", dtype=torch.bfloat16)
    loss_of = torch.compile(lambda y, power: y.float().abs().pow(power).mean()) if mode == "recompilation" else None
    heap = [[number] for number in range(4_000_000)] if mode == "collection" else []
    if mode == "rival":
        context = multiprocessing.get_context("spawn")
        start = context.Event()
        context.Process(target=rival, args=(start,), daemon=True).start()
    loader = torch.utils.data.DataLoader(Samples(steps, mode == "loader"), batch_size=None, num_workers=1)
    for step, _ in enumerate(loader):  # FAULT loader data_loading
        if loss_of:
            loss = loss_of(model(batch), 2 if step < FAULTY_STEP else 1.5)  # FAULT recompilation recompilation
        else:
            loss = model(batch).float().square().mean()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        loss.item()
        if step == FAULTY_STEP and heap:
            gc.collect()  # FAULT collection garbage_collection
        if step == FAULTY_STEP and mode == "rival":
            start.set()
        if step == FAULTY_STEP and mode == "hang":
            threading.Event().wait(13)  # FAULT hang hang
        yield


@torch.no_grad()
def decode(mode, steps):
    layers = (nn.Sequential(nn.Linear(8192, 8192, device="cuda"), nn.LayerNorm(8192, device="cuda")) for _ in range(80))
    model, token, graph = nn.Sequential(*layers), torch.randn(1, 8192, device="cuda"), torch.cuda.CUDAGraph()
    model(token)
    with torch.cuda.graph(graph):
        best = model(token).argmax()
    chance = random.Random(1)
    for _ in range(steps):
        if mode == "server" and chance.random() < 0.005:
            time.sleep(chance.uniform(0.05, 0.5))
        graph.replay()
        best.item()
        yield


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "mode", choices=["training", "decode", "server", "collection", "recompilation", "loader", "rival", "hang"]
    )
    parser.add_argument("--steps", type=int, default=5000)
    options = parser.parse_args()
    loop = decode if options.mode in ("decode", "server") else train
    ends = [time.perf_counter() for _ in loop(options.mode, options.steps)]
    print(json.dumps({"step_us": 1e6 * statistics.median(b - a for a, b in zip(ends, ends[1:], strict=False))}))


if __name__ == "__main__":
    main()
