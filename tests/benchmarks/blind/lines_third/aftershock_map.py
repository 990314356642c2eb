"""Keep an hourly map of aftershock rates up to date with a self-exciting model in JAX."""

import os
import time

import jax
import jax.numpy as jnp
import numpy as np

SIDE = 512
SECONDS = 2.5


@jax.jit
def forecast(cells, catalogue, now):
    east, north, magnitude, hour = catalogue.T
    strength = jnp.exp(1.2 * (magnitude - 3.0)) * (now - hour + 0.5) ** -1.1
    squared = (cells[:, 0, None] - east) ** 2 + (cells[:, 1, None] - north) ** 2
    return jnp.sum(strength * jax.lax.rsqrt(squared + 4.0) ** 3, axis=1)


def detect(rng, count, first, last):
    along = rng.normal(0, 25, count)
    across = 0.4 * along + rng.normal(0, 4, count)
    columns = [along, across, 2.0 + rng.exponential(0.45, count), rng.uniform(first, last, count)]
    return np.stack(columns, axis=1).astype(np.float32)


def main():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    rng = np.random.default_rng(0)
    axis = np.linspace(-100, 100, SIDE, dtype=np.float32)
    cells = jax.device_put(np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2))
    events = detect(rng, 6000, -720, 0)
    catalogue = jax.device_put(events)
    rates = forecast(cells, catalogue, np.float32(0)).block_until_ready()

    hour = 0
    start = time.perf_counter()
    while hour < 25 or time.perf_counter() - start < SECONDS:
        hour += 1
        if hour % 4 == 0:
            events = np.concatenate([events, detect(rng, rng.integers(5, 30), hour - 4, hour)])
            catalogue = jax.device_put(events)
        rates = forecast(cells, catalogue, np.float32(hour))
    peak = np.asarray(rates).max()
    elapsed = time.perf_counter() - start
    print(f"{hour} maps in {elapsed:.2f} s from {len(events)} events, peak rate {peak:.3f}")


if __name__ == "__main__":
    main()
