"""Runs 600 steps, and marks ten of them: with Kernelscope's module, or with `profiler` by CUDA's own calls."""

import contextlib
import sys

import torch

import kernelscope

uses_module = sys.argv[1] == "module"
matrix = torch.randn(4096, 4096, device="cuda")


def run(steps):
    for _ in range(steps):
        with kernelscope.step() if uses_module else contextlib.nullcontext():
            (matrix @ matrix).sum().item()


run(300)
with kernelscope.recording() if uses_module else torch.cuda.profiler.profile():
    run(10)
run(290)
