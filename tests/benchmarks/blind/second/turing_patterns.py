"""Grows Brusselator patterns with diffrax; a step is one output interval, solved with adaptive sub-steps."""

import json
import tempfile
import time
from pathlib import Path

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

SIZE = 4096
INTERVAL = 0.6
INTERVALS = 48
WARM_UP = 2


class Brusselator(eqx.Module):
    a: float = 2.0
    b: float = 4.2
    diffusion: tuple[float, float] = (0.5, 4.0)

    def __call__(self, t: jax.Array, fields: jax.Array, args: None) -> jax.Array:
        u, v = fields
        neighbours = sum(jnp.roll(fields, shift, axis) for shift in (-1, 1) for axis in (1, 2))
        reaction = jnp.stack([self.a - (self.b + 1) * u + u * u * v, self.b * u - u * u * v])
        return reaction + jnp.array(self.diffusion)[:, None, None] * (neighbours - 4 * fields)


@eqx.filter_jit
def advance(model: Brusselator, fields: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(model),
        diffrax.Bosh3(),
        t0=0.0,
        t1=INTERVAL,
        dt0=0.02,
        y0=fields,
        stepsize_controller=diffrax.PIDController(rtol=1e-4, atol=1e-5),
        max_steps=256,
    )
    fields = solution.ys[-1]
    return fields, fields[0, :256, :256], solution.stats["num_steps"]


def main() -> None:
    model = Brusselator()
    noise = np.random.default_rng(0).random((2, SIZE, SIZE), dtype=np.float32) - 0.5
    steady = np.array([model.a, model.b / model.a], dtype=np.float32)
    fields = jax.device_put(steady[:, None, None] + 0.2 * noise)

    with tempfile.TemporaryDirectory() as folder:
        for interval in range(INTERVALS):
            if interval == WARM_UP:
                fields.block_until_ready()
                start = time.perf_counter()
            fields, corner, sub_steps = advance(model, fields)
            if interval % 8 == 7:
                picture = np.asarray(corner)
                np.save(Path(folder, f"corner_{interval:03d}.npy"), picture)
                print(f"t = {(interval + 1) * INTERVAL:.1f}: {int(sub_steps)} sub-steps, contrast {picture.std():.3f}")
        fields.block_until_ready()
        elapsed = time.perf_counter() - start
    print(json.dumps({"steps": INTERVALS, "mean_step_us": elapsed / (INTERVALS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
