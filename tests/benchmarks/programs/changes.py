"""Traces small programs before and after one change each, and prints their steps without the profiler."""

import json
import statistics
import sys
import time

import torch
from loops import convolutions
from torch import nn
from torch.profiler import record_function


def perceptron(width, layers):
    return nn.Sequential(*(one for _ in range(layers) for one in (nn.Linear(width, width), nn.ReLU()))).cuda()


def trainer(model, x):
    optimiser = torch.optim.SGD(model.parameters(), 1e-4, momentum=0.9)

    def train():
        optimiser.zero_grad()
        model(x).square().mean().backward()
        optimiser.step()

    return train


def tensor_cores(changed):
    torch.backends.cuda.matmul.allow_tf32 = changed
    return trainer(perceptron(2048, 6), torch.randn(4096, 2048, device="cuda"))


def augmentation(changed):
    train, pictures = trainer(convolutions(3, 64, 64, 64), torch.randn(32, 3, 64, 64).cuda()), torch.randn(400_000)

    def step():
        if not changed:
            with record_function("augment"):
                pictures.numpy().argsort()
        train()

    return step


def graph(changed):
    model, x = convolutions(*[16] * 13), torch.randn(8, 16, 32, 32, device="cuda")
    step = torch.no_grad()(lambda: model(x))
    if not changed:
        return step
    step()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        captured.result = step()
    captured.keeps = step
    return captured.replay


def checks(changed):
    layers, start = perceptron(2048, 16).bfloat16(), torch.randn(4096, 2048, device="cuda").bfloat16()

    @torch.no_grad()
    def step():
        x = start
        for layer in layers:
            x = layer(x)
            largest = x.amax()
            if not changed:
                largest.item()

    return step


def measure(step, trace):
    def timed():
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1e6

    plain = statistics.median([timed() for _ in range(60)][10:])
    if trace:
        schedule = torch.profiler.schedule(wait=0, warmup=3, active=9, repeat=1)
        with torch.profiler.profile(schedule=schedule, on_trace_ready=lambda p: p.export_chrome_trace(trace)) as p:
            for _ in range(12):
                timed()
                p.step()
    return plain


def main():
    programs = {
        f"{make.__name__}_{side}": (make, side == "after")
        for make in (augmentation, graph, checks, tensor_cores)
        for side in ("before", "after")
    }
    # All of these come first, since a profiler slows the host even after it has stopped.
    plain = {name: measure(make(changed), None) for name, (make, changed) in programs.items()}
    for name, (make, changed) in programs.items():
        measure(make(changed), f"{sys.argv[1]}/{name}.json")
    print(json.dumps(plain))


if __name__ == "__main__":
    main()
