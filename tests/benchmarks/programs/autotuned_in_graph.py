"""A user's autotuned kernel inside torch.compile. It loops, unless given `check`, and is held against eager mode."""

import sys

import torch
import triton
import triton.language as tl


def gate(x: tl.tensor, y: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, at < n)
    tl.store(y + at, value * tl.sigmoid(value), at < n)


CONFIGS = [triton.Config({"BLOCK": size}, num_warps=1) for size in (8192, 16384)]
KERNEL = triton.autotune(CONFIGS, key=["n"])(triton.jit(gate))


def layer(x: torch.Tensor) -> torch.Tensor:
    y, count = torch.empty_like(x), x.numel()
    KERNEL[lambda meta: (triton.cdiv(count, meta["BLOCK"]),)](x, y, count)
    return y.sum(-1)


def main() -> None:
    compiled = torch.compile(layer)
    x = torch.randn(4001, 1000, device="cuda")
    for _ in range(1 if sys.argv[1:] else 100000):
        found = compiled(x)
    torch.testing.assert_close(found, torch.nn.functional.silu(x).sum(-1), rtol=1e-4, atol=1e-3)
    print("right")


if __name__ == "__main__":
    main()
