"""Follow floating debris through a double-gyre ocean current with Numba."""

import math
import time

import numpy as np

np.row_stack = np.vstack  # numba-cuda still needs this alias, which NumPy has dropped.

from numba import cuda  # noqa: E402

DRIFTERS = 1 << 20
SUBSTEPS = 200
DT = 0.002
SECONDS = 3.0


@cuda.jit(device=True)
def double_gyre(x, y, t):
    sway = 0.25 * math.sin(0.2 * math.pi * t)
    phase = math.pi * (sway * x * x + (1.0 - 2.0 * sway) * x)
    slope = 2.0 * sway * x + 1.0 - 2.0 * sway
    u = -0.1 * math.pi * math.sin(phase) * math.cos(math.pi * y)
    v = 0.1 * math.pi * math.cos(phase) * math.sin(math.pi * y) * slope
    return u, v


def midpoint_rule(current):
    @cuda.jit
    def advect(xs, ys, t0):
        i = cuda.grid(1)
        if i < xs.size:
            x = xs[i]
            y = ys[i]
            for n in range(SUBSTEPS):
                t = t0 + n * DT
                u, v = current(x, y, t)
                u, v = current(x + 0.5 * DT * u, y + 0.5 * DT * v, t + 0.5 * DT)
                x += DT * u
                y += DT * v
            xs[i] = x
            ys[i] = y

    return advect


class Patch:
    def __init__(self, current, rng):
        self.current = current
        self.xs = cuda.to_device(rng.uniform(0.8, 1.0, DRIFTERS))
        self.ys = cuda.to_device(rng.uniform(0.4, 0.6, DRIFTERS))
        self.clock = 0.0

    def advance(self):
        kernel = midpoint_rule(self.current)
        kernel[DRIFTERS // 256, 256](self.xs, self.ys, self.clock)
        self.clock += SUBSTEPS * DT


def main():
    patch = Patch(double_gyre, np.random.default_rng(0))
    patch.advance()
    cuda.synchronize()

    days = 0
    start = time.perf_counter()
    while days < 25 or time.perf_counter() - start < SECONDS:
        patch.advance()
        days += 1
    cuda.synchronize()
    elapsed = time.perf_counter() - start
    eastern = (patch.xs.copy_to_host() > 1.0).mean()
    print(f"{days} days in {elapsed:.2f} s, {eastern:.1%} of the debris is in the eastern gyre")


if __name__ == "__main__":
    main()
