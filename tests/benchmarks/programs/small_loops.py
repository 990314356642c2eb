"""Loops that launches limit. It warms one up, waits for a line of input, and prints the mean of the steps after it."""

import sys
import time

import loops
import torch
from torch import nn


def perceptron():
    model = nn.Sequential(*(nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Dropout()) for _ in range(12))).cuda()
    optimiser, batch = torch.optim.RMSprop(model.parameters()), torch.randn(32, 64, device="cuda")

    def step():
        optimiser.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimiser.step()
        return loss.item()

    return step


def mobilenet():
    import torchvision

    model, picture = torchvision.models.mobilenet_v2().cuda().eval(), torch.randn(1, 3, 64, 64, device="cuda")
    return torch.no_grad()(lambda: model(picture).argmax().item())


def language():
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_embd=128, n_layer=6, n_head=4)).cuda().eval()
    tokens = torch.randint(0, 1000, (1, 16), device="cuda")
    return torch.no_grad()(lambda: model(tokens).logits[0, -1].argmax().item())


def diffusion():
    import cupy

    heat = cupy.ones((128, 128), "f")

    def step():
        for _ in range(40):
            heat[1:-1, 1:-1] = (heat[2:, 1:-1] + heat[:-2, 1:-1] + heat[1:-1, 2:] + heat[1:-1, :-2]) / 4
        return float(heat.max())

    return step


LOOPS = {make.__name__: make for make in (perceptron, mobilenet, language, diffusion, loops.recurrent)}

if __name__ == "__main__":
    step, steps = LOOPS[sys.argv[1]](), 200
    step()
    print("ready", flush=True)
    input()
    step()
    start = time.perf_counter()
    for _ in range(steps):
        step()
    torch.cuda.synchronize()
    print((time.perf_counter() - start) / steps * 1e6, flush=True)
