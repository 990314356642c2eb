"""A compiled norm with dynamic shapes. It loops at one size; with `check`, it holds other sizes against eager mode."""

import sys

import torch

WIDTH = 768


def gradients(norm: torch.nn.Module, run: torch.nn.Module, x: torch.Tensor, dy: torch.Tensor) -> list[torch.Tensor]:
    return list(torch.autograd.grad(run(x), [x, *norm.parameters()], dy))


def main() -> None:
    torch.manual_seed(0)
    norm = torch.nn.LayerNorm(WIDTH, device="cuda")
    compiled = torch.compile(norm, dynamic=True)
    # The first size is the one that Inductor sees while it compiles, and fixes how it splits the rows.
    for rows in map(int, sys.argv[2:]) if sys.argv[1:2] == ["check"] else [32768]:
        x, dy = torch.randn(rows, WIDTH, device="cuda", requires_grad=True), torch.randn(rows, WIDTH, device="cuda")
        for _ in range(1 if sys.argv[1:] else 20000):
            found = gradients(norm, compiled, x, dy)
        for one, wanted in zip(found, gradients(norm, norm, x, dy), strict=True):
            torch.testing.assert_close(one, wanted, rtol=1e-3, atol=1e-2)
    print("right")


if __name__ == "__main__":
    main()
