"""Simulate domain growth in a cooling alloy with the Allen-Cahn equation in JAX."""

import time
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

GRID = 8192
FRAMES = 48
FRAMES_PER_STAGE = 3
SUBSTEPS = 40


class Material(NamedTuple):
    temperature: float
    critical_temperature: float = 900.0
    stiffness: float = 1.0
    dt: float = 0.1


def laplacian(field):
    rows = jnp.roll(field, 1, axis=0) + jnp.roll(field, -1, axis=0)
    columns = jnp.roll(field, 1, axis=1) + jnp.roll(field, -1, axis=1)
    return rows + columns - 4.0 * field


@partial(jax.jit, static_argnames="material")
def advance(field, material):
    undercooling = 1.0 - material.temperature / material.critical_temperature

    def substep(_, phi):
        return phi + material.dt * (material.stiffness * laplacian(phi) + undercooling * phi - phi**3)

    field = jax.lax.fori_loop(0, SUBSTEPS, substep, field)
    order = jnp.abs(field).mean()
    boundary = (field * jnp.roll(field, 1, axis=1) < 0).mean()
    return field, (order, boundary)


def furnace_temperature(frame):
    return 850.0 - 35.0 * (frame // FRAMES_PER_STAGE)


def main():
    field = jax.random.uniform(jax.random.key(7), (GRID, GRID), minval=-0.1, maxval=0.1)
    field, _ = advance(field, Material(temperature=900.0))
    field.block_until_ready()

    measurements = []
    start = time.perf_counter()
    for frame in range(FRAMES):
        material = Material(temperature=furnace_temperature(frame))
        field, measured = advance(field, material)
        measurements.append(measured)
    field.block_until_ready()
    print(f"{FRAMES} frames in {time.perf_counter() - start:.2f} s")

    table = np.array(jax.device_get(measurements))
    for frame in range(0, FRAMES, 12):
        print(f"{furnace_temperature(frame):.0f} K: order {table[frame, 0]:.4f}, boundary {table[frame, 1]:.4f}")


if __name__ == "__main__":
    main()
