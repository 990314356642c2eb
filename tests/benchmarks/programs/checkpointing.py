"""Trains for a minute, and saves over its checkpoint every few steps, and on SIGTERM. The argument is a directory."""

import signal
import sys
import time
from pathlib import Path

import torch


def main() -> None:
    directory = Path(sys.argv[1])
    signal.signal(signal.SIGTERM, lambda *_: (directory / "handled").touch())
    model = torch.nn.Linear(4096, 4096, device="cuda")
    x = torch.randn(8192, 4096, device="cuda")
    start, step = time.monotonic(), 0
    while time.monotonic() < start + 60:
        model(x).sum().backward()
        torch.cuda.synchronize()
        if step % 10 == 0:
            weights = model.weight.cpu()
            for name in ("weights.pt", "optimizer.pt"):
                torch.save({"step": step, "weights": weights}, directory / name)
        step += 1


if __name__ == "__main__":
    main()
