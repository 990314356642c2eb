"""Triton kernels that an exporter could break or misjudge. It prints a checksum of each result."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def doubled_tiles(source, target, BLOCK: tl.constexpr):
    at = [tl.program_id(0) * BLOCK, tl.program_id(1) * BLOCK]
    target.store(at, source.load(at) * 2)


@triton.autotune([triton.Config({"BLOCK": block}) for block in (64, 256, 1024, 4096)], key=["width"])
@triton.jit
def cancelling_sums(x, sums, width, BLOCK: tl.constexpr):
    total = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, width, BLOCK):
        total += tl.load(x + tl.program_id(0) * width + start + tl.arange(0, BLOCK))
    tl.store(sums + tl.program_id(0), tl.sum(total))


@torch.compile
def through_descriptors(x):
    y, z = x + 1, torch.empty_like(x)
    source, target = (TensorDescriptor.from_tensor(one, [32, 32]) for one in (y, z))
    doubled_tiles[(x.shape[0] // 32, x.shape[1] // 32)](source, target, BLOCK=32)
    return z.sin()


def main():
    torch.manual_seed(0)
    x = torch.randn(512, 8192, device="cuda")
    centred, sums = x - x.mean(1, keepdim=True), torch.empty(512, device="cuda")
    cancelling_sums[(512,)](centred, sums, 8192)
    print(bool(sums.abs().max() < 0.01), round(float(through_descriptors(x).double().sum()), 3))


if __name__ == "__main__":
    main()
