"""Programs with poor configs that `optimize` must reach in some other way. Each prints its results and its step."""

import argparse
import json

import torch
import triton
import triton.language as tl
from step_timing import median_step_us
from triton.tools.tensor_descriptor import TensorDescriptor

SIZE = 4096


def size_blocks(named):
    named["a"].block_shape = [named["BLOCK"], 64]
    named["b"].block_shape = [64, named["BLOCK"]]
    named["c"].block_shape = [named["BLOCK"], named["BLOCK"]]


@triton.autotune([triton.Config({"BLOCK": size}, num_stages=1, pre_hook=size_blocks) for size in (64, 128)], ["size"])
@triton.jit
def host_described(a, b, c, size, BLOCK: tl.constexpr):
    row, column = tl.program_id(0) * BLOCK, tl.program_id(1) * BLOCK
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for at in range(0, size, 64):
        total = tl.dot(a.load([row, at]), b.load([at, column]), total)
    c.store([row, column], total.to(tl.bfloat16))


@triton.jit
def device_described(x, y, z, size):
    a = tl.make_tensor_descriptor(x, [size, size], [size, 1], [128, 64])
    b = tl.make_tensor_descriptor(y, [size, size], [size, 1], [64, 128])
    c = tl.make_tensor_descriptor(z, [size, size], [size, 1], [128, 128])
    row, column = tl.program_id(0) * 128, tl.program_id(1) * 128
    total = tl.zeros((128, 128), tl.float32)
    for at in range(0, size, 64):
        total = tl.dot(a.load([row, at]), b.load([at, column]), total)
    c.store([row, column], total.to(tl.bfloat16))


@triton.jit
def row_sums(x, sums, width):
    total = tl.zeros((2048,), tl.float32)
    for at in range(0, width, 2048):
        total += tl.load(x + tl.program_id(0) * width + at + tl.arange(0, 2048))
    tl.store(sums + tl.program_id(0), tl.sum(total))


def descriptors():
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    x, y, z, w = (torch.randn(SIZE, SIZE, device="cuda", dtype=torch.bfloat16) / 64 for _ in range(4))

    def step():
        described = (TensorDescriptor.from_tensor(one, [8, 8]) for one in (x, y, z))
        host_described[lambda meta: (SIZE // meta["BLOCK"],) * 2](*described, SIZE)
        device_described[(SIZE // 128,) * 2](z, y, w, SIZE, num_stages=1)
        return w[0] * 64

    return step


def sums(mode=None):
    x = torch.randn(64, 1 << 20, device="cuda")

    @torch.compile(mode=mode)
    def step():
        total = torch.empty(64, device="cuda")
        row_sums[(64,)](x.sin(), total, x.shape[1], num_warps=1)
        return total.tanh()

    return step


def graph():
    return sums("reduce-overhead")


def ranks():
    """For torchrun. They share one GPU, which NCCL refuses."""
    torch.distributed.init_process_group("gloo")
    own = sums()

    def step():
        total = own().cpu()
        torch.distributed.all_reduce(total)
        return total

    return step


def products():
    """Many rows of few columns, at which cuBLAS is not at its best."""
    x = torch.randn(1 << 21, 24, device="cuda", dtype=torch.bfloat16)
    layers = torch.nn.Sequential(torch.nn.Linear(24, 40), torch.nn.GELU(), torch.nn.Linear(40, 24, bias=False))
    model = torch.compile(layers.to("cuda", torch.bfloat16).requires_grad_(False))
    return lambda: model(model(x))[0]


def stem():
    """A convolution of three channels, which cuDNN has no fast kernel for."""
    images = torch.randn(256, 3, 224, 224, device="cuda", dtype=torch.bfloat16)
    layers = torch.nn.Sequential(torch.nn.Conv2d(3, 48, 4, 4), torch.nn.ReLU())
    model = torch.compile(layers.to("cuda", torch.bfloat16).requires_grad_(False))
    return lambda: model(images)[-1, :, -1, -1]


def main():
    kinds = {one.__name__: one for one in (descriptors, graph, ranks, products, stem)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("--seconds", type=float, default=1)
    options = parser.parse_args()
    torch.manual_seed(0)
    step = kinds[options.kind]()
    results = [step().float().tolist() for _ in range(4)][-1]
    if options.kind != "ranks":
        print(json.dumps({"results": results, "step_us": median_step_us(step, options.seconds)}))
        return
    for _ in range(int(500 * options.seconds)):  # All must make as many.
        step()
    if torch.distributed.get_rank() == 0:
        print(json.dumps({"results": results}))


if __name__ == "__main__":
    main()
