"""Ordinary programs with no markers. Each prints its passes' wall time, to hold a verdict against."""

import argparse
import json
import time

import torch
from torch import nn
from torch.nn import functional


def convolutions(*widths):
    blocks = [
        (nn.Conv2d(a, b, 3, padding=1), nn.GroupNorm(1, b), nn.SiLU()) for a, b in zip(widths, widths[1:], strict=False)
    ]
    return nn.Sequential(*(layer for block in blocks for layer in block)).cuda()


def encoder(width, layers):
    layer = nn.TransformerEncoderLayer(width, width // 64, 4 * width, 0, "gelu", batch_first=True)
    return nn.TransformerEncoder(layer, layers, enable_nested_tensor=False).cuda()


def adversarial():
    """Two models and two optimisers in each step, which keep the GPU busy."""
    maker, critic = convolutions(8, 96, 96, 3), convolutions(3, 96, 96, 1)
    first, second = (torch.optim.Adam(model.parameters()) for model in (maker, critic))
    real = torch.randn(64, 3, 64, 64, device="cuda")

    def step():
        fake = maker(torch.randn(64, 8, 64, 64, device="cuda"))
        second.zero_grad()
        (functional.softplus(critic(fake.detach())).mean() + functional.softplus(-critic(real)).mean()).backward()
        second.step()
        first.zero_grad()
        functional.softplus(-critic(fake)).mean().backward()
        first.step()

    return step


def recurrent():
    """Each step unrolls a small cell over 24 times, so the host is the limit."""
    cell, head = nn.GRUCell(32, 64).cuda(), nn.Linear(64, 1).cuda()
    optimiser = torch.optim.SGD([*cell.parameters(), *head.parameters()], 0.01, momentum=0.9)

    def step():
        state = torch.zeros(16, 64, device="cuda")
        for x in torch.randn(24, 16, 32).cuda():
            state = cell(x, state)
        optimiser.zero_grad()
        head(state).square().mean().backward()
        optimiser.step()

    return step


def embedding():
    """Each batch of pictures is uploaded from pageable memory, which takes longer than the model does."""
    model, pictures = convolutions(3, 8, 8), torch.randn(128, 3, 256, 256)

    @torch.no_grad()
    def step():
        model(functional.avg_pool2d(pictures.cuda(), 8)).mean((2, 3)).cpu()

    return step


def distilling():
    """A large teacher in inference, then a small student's four micro-batches and one update, with clipping."""
    teacher, student = encoder(768, 4).bfloat16().eval(), encoder(768, 1)
    optimiser = torch.optim.AdamW(student.parameters(), fused=True)
    x = torch.randn(64, 256, 768, device="cuda")

    def step():
        with torch.no_grad():
            target = teacher(x.bfloat16()).float()
        for part, wanted in zip(x.chunk(4), target.chunk(4), strict=True):
            functional.mse_loss(student(part), wanted).backward()
        nn.utils.clip_grad_norm_(student.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()

    return step


def training(compiles=False):
    model = encoder(1024, 2)
    optimiser = torch.optim.AdamW(model.parameters())
    x = torch.randn(96, 512, 1024, device="cuda")

    def loss_of(x):
        with torch.autocast("cuda", torch.bfloat16):
            return model(x).float().square().mean()

    forward = torch.compile(loss_of) if compiles else loss_of

    def step():
        optimiser.zero_grad()
        forward(x).backward()
        optimiser.step()

    return step


def replayed(work):
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()

    def step():
        graph.replay()
        result.item()

    return step


def decoding():
    model, token = encoder(2048, 8).bfloat16().eval(), torch.randn(8, 1, 2048, device="cuda").bfloat16()
    return replayed(torch.no_grad()(lambda: model(token).argmax()))


def known_sizes():
    """A graph that negates 1 GiB, copies 1 GiB, and sums 2 GiB. Up to 50 MB of writes linger in the cache."""
    a, b, c, d, large = (torch.ones(size << 18, device="cuda") for size in (1024, 1024, 1024, 1024, 2048))

    def work():
        torch.neg(a, out=b)
        d.copy_(c)
        return large.sum()

    return replayed(work)


PROGRAMS = {
    one.__name__: one for one in (adversarial, recurrent, embedding, distilling, training, decoding, known_sizes)
}
PROGRAMS["compiled"] = lambda: training(compiles=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=0, help="go on for at least this long")
    parser.add_argument("--count-last", action="store_true", help="call cudaProfilerStart before the last step")
    options = parser.parse_args()
    torch.manual_seed(0)
    step = PROGRAMS[options.program]()
    for _ in range(3):
        step()
    start, steps = time.time(), 0
    while steps < options.steps or time.time() - start < options.seconds:
        if options.count_last and steps == options.steps - 1:
            torch.cuda.profiler.start()
        step()
        steps += 1
    torch.cuda.synchronize()
    end = time.time()
    with open("/proc/self/status") as status:
        peak_kb = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    print(
        json.dumps({"steps": steps + 3, "step_us": (end - start) / steps * 1e6, "end": end, "peak_mb": peak_kb / 1e3})
    )


if __name__ == "__main__":
    main()
