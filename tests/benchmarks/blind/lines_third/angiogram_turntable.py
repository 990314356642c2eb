"""Project a synthetic angiogram from every side with Numba, keeping the brightest voxel on each ray."""

import math
import time

import numpy as np

np.row_stack = np.vstack  # numba-cuda still needs this alias, which NumPy has dropped.

from numba import cuda, float32  # noqa: E402

SIDE = 400
SECONDS = 2.5


@cuda.jit
def project(scan, cos, sin, view):
    column, z = cuda.grid(2)
    if column < SIDE and z < SIDE:
        middle = float32(SIDE / 2)
        across = float32(column) - middle
        brightest = float32(0)
        for n in range(SIDE):
            along = float32(n) - middle
            x = int(middle + across * cos - along * sin)
            y = int(middle + across * sin + along * cos)
            if 0 <= x < SIDE and 0 <= y < SIDE:
                brightest = max(brightest, scan[z, y, x])
        view[z, column] = brightest


def make_scan(rng):
    scan = np.full((SIDE, SIDE, SIDE), 0.05, dtype=np.float32)
    for _ in range(300):
        path = rng.uniform(100, SIDE - 100, 3) + np.cumsum(rng.normal(0, 0.8, (4000, 3)), axis=0)
        z, y, x = np.clip(path, 0, SIDE - 1).astype(np.intp).T
        scan[z, y, x] = rng.uniform(0.5, 1.0)
    return scan


class Turntable:
    def __init__(self, scan):
        self.scan = scan
        self.view = cuda.device_array((SIDE, SIDE), dtype=np.float32)
        self.picture = cuda.pinned_array((SIDE, SIDE), dtype=np.float32)

    def render(self, degrees):
        cos = np.float32(math.cos(math.radians(degrees)))
        sin = np.float32(math.sin(math.radians(degrees)))
        project[(SIDE // 16, SIDE // 16), (16, 16)](self.scan, cos, sin, self.view)
        self.view.copy_to_host(self.picture)
        return self.picture


def main():
    turntable = Turntable(make_scan(np.random.default_rng(0)))
    turntable.render(0)

    brightness = []
    start = time.perf_counter()
    while len(brightness) < 25 or time.perf_counter() - start < SECONDS:
        brightness.append(turntable.render(3 * len(brightness)).mean())
    elapsed = time.perf_counter() - start
    print(f"{len(brightness)} views in {elapsed:.2f} s, the clearest at {3 * np.argmax(brightness)} degrees")


if __name__ == "__main__":
    main()
