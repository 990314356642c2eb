"""Evolves a star cluster by direct summation with Numba CUDA; a step is one kick-drift-kick time step."""

import json
import math
import tempfile
import time
from pathlib import Path

import numpy as np

# numba-cuda still refers to this alias, which NumPy 2.5 removed.
vars(np).setdefault("row_stack", np.vstack)

from numba import cuda, float32  # noqa: E402

STARS = 81920
THREADS = 256
STEPS = 150
WARM_UP = 1
DT = 0.002


@cuda.jit(fastmath=True)
def gravity(position: np.ndarray, acceleration: np.ndarray) -> None:
    tile = cuda.shared.array((THREADS, 3), float32)
    star = cuda.grid(1)
    lane = cuda.threadIdx.x
    x, y, z = position[star, 0], position[star, 1], position[star, 2]
    ax = ay = az = float32(0)
    for first in range(0, STARS, THREADS):
        for axis in range(3):
            tile[lane, axis] = position[first + lane, axis]
        cuda.syncthreads()
        for other in range(THREADS):
            dx, dy, dz = tile[other, 0] - x, tile[other, 1] - y, tile[other, 2] - z
            squared = dx * dx + dy * dy + dz * dz + float32(1e-3)
            pull = float32(1 / STARS) / (squared * math.sqrt(squared))
            ax += pull * dx
            ay += pull * dy
            az += pull * dz
        cuda.syncthreads()
    acceleration[star, 0] = ax
    acceleration[star, 1] = ay
    acceleration[star, 2] = az


@cuda.jit
def advance(value: np.ndarray, rate: np.ndarray, dt: float) -> None:
    star = cuda.grid(1)
    for axis in range(3):
        value[star, axis] += dt * rate[star, axis]


def main() -> None:
    rng = np.random.default_rng(0)
    position = cuda.to_device(rng.normal(0, 1, (STARS, 3)).astype(np.float32))
    velocity = cuda.to_device(rng.normal(0, 0.3, (STARS, 3)).astype(np.float32))
    acceleration = cuda.device_array_like(position)
    grid = STARS // THREADS, THREADS
    gravity[grid](position, acceleration)

    with tempfile.TemporaryDirectory() as folder:
        for step in range(STEPS):
            if step == WARM_UP:
                cuda.synchronize()
                start = time.perf_counter()
            advance[grid](velocity, acceleration, DT / 2)
            advance[grid](position, velocity, DT)
            gravity[grid](position, acceleration)
            advance[grid](velocity, acceleration, DT / 2)
            if step % 20 == 19:
                snapshot = position.copy_to_host()
                np.save(Path(folder) / f"snapshot_{step + 1}.npy", snapshot)
                print(f"t = {(step + 1) * DT:.2f}: half-mass radius {np.median(np.linalg.norm(snapshot, axis=1)):.4f}")
        cuda.synchronize()
        elapsed = time.perf_counter() - start
    print(json.dumps({"steps": STEPS, "mean_step_us": elapsed / (STEPS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
