"""Runs one of three small compiled models, and prints the numbers that its first steps give."""

import argparse
import json
import time

import torch
from torch import nn
from torch.nn import functional
from transformer import BATCH, LENGTH, VOCABULARY, build


def training_step(model, loss_of, *batch):
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3)

    def step():
        loss = loss_of(*batch)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return loss.detach()

    return step


def convolutional():
    """Two stages in the manner of ConvNeXt."""
    sizes = ((3, 48, 4), (48, 96, 2))
    stages = nn.ModuleList(
        nn.ModuleDict(
            {
                "shrink": nn.Conv2d(before, width, stride, stride),
                "mix": nn.Conv2d(width, width, 7, padding=3, groups=width),
                "norm": nn.LayerNorm(width),
                "up": nn.Linear(width, 4 * width),
                "down": nn.Linear(4 * width, width),
            }
        )
        for before, width, stride in sizes
    ).cuda()

    def loss_of(x, targets):
        with torch.autocast("cuda", torch.bfloat16):
            for one in stages:
                x = one.shrink(x)
                inner = one.norm(one.mix(x).permute(0, 2, 3, 1))
                x = x + one.down(functional.gelu(one.up(inner))).permute(0, 3, 1, 2)
            return functional.cross_entropy(x.mean((2, 3)), targets)

    images, targets = torch.randn(256, 3, 224, 224, device="cuda"), torch.randint(96, (256,), device="cuda")
    return training_step(stages, torch.compile(loss_of), images, targets)


def transformer():
    return training_step(*build(), *torch.randint(VOCABULARY, (2, BATCH, LENGTH), device="cuda"))


def decoder():
    """One token for each of a batch of sequences, attending to a full cache that the layers share."""
    batch, heads, depth, cached = 128, 16, 64, 1024
    width = heads * depth

    def random(*shape):
        return torch.randn(*shape, device="cuda", dtype=torch.bfloat16) / shape[-1] ** 0.5

    keys, values = (random(batch, heads, cached, depth) for _ in range(2))
    layers = [(random(width, width), random(2 * width, width)) for _ in range(4)]

    @torch.compile
    def next_state(x):
        for query, gated in layers:
            q = functional.linear(functional.rms_norm(x, (width,)), query).view(batch, heads, 1, depth)
            weights = (q * keys).sum(-1).float().softmax(-1)
            x = x + (weights[..., None] * values).sum(-2).flatten(1).to(x.dtype)
            gate, value = functional.linear(functional.rms_norm(x, (width,)), gated).chunk(2, -1)
            x = x + functional.silu(gate) * value
        return x

    state = random(batch, width)
    return lambda: next_state(state)


def main():
    models = {one.__name__: one for one in (convolutional, transformer, decoder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=models)
    parser.add_argument("--seconds", type=float, default=3)
    options = parser.parse_args()
    torch.manual_seed(0)
    step = models[options.model]()
    results = [step().flatten()[:256].clone() for _ in range(5)]
    print(json.dumps(torch.cat(results).float().tolist()), flush=True)
    end = time.perf_counter() + options.seconds
    while time.perf_counter() < end:
        step()
    torch.cuda.synchronize()


if __name__ == "__main__":
    main()
