"""A matrix product, and a softmax with too few warps. An argument gives the number of steps."""

import sys

import torch
import triton
import triton.language as tl


def softmax(x: tl.tensor, y: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr) -> None:
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * width + columns
    row = tl.load(x + offsets, columns < width, -float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + offsets, powers / tl.sum(powers), columns < width)


def main() -> None:
    kernel = triton.jit(softmax)
    hidden = torch.randn(4096, 256, device="cuda", dtype=torch.bfloat16) / 8
    head = torch.randn(256, 8000, device="cuda", dtype=torch.bfloat16)
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 100):
        logits = hidden @ head
        kernel[(4096,)](logits, torch.empty_like(logits), 8000, BLOCK=8192, num_warps=1)
    torch.cuda.synchronize()


if __name__ == "__main__":
    main()
