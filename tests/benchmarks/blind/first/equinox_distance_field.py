"""Fits an equinox MLP to the distance from a scanned point cloud; a step is one update on freshly sampled points."""

import json
import time

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.spatial import KDTree

BATCH = 4096
STEPS = 130
WARM_UP = 2
OPTIMISER = optax.adam(1e-3)


def scan_torus(rng: np.random.Generator, count: int) -> np.ndarray:
    u, v = rng.uniform(0, 2 * np.pi, (2, count))
    ring = 0.6 + 0.2 * np.cos(v)
    return np.stack([ring * np.cos(u), ring * np.sin(u), 0.2 * np.sin(v)], axis=1)


def sample(rng: np.random.Generator, cloud: KDTree) -> tuple[np.ndarray, np.ndarray]:
    points = cloud.data[rng.integers(cloud.n, size=BATCH)] + rng.normal(0, 0.06, (BATCH, 3))
    distances, _ = cloud.query(points)
    return points.astype(np.float32), distances.astype(np.float32)


def mean_error(model: eqx.nn.MLP, points: jax.Array, distances: jax.Array) -> jax.Array:
    return jnp.mean(jnp.abs(jax.vmap(model)(points) - distances))


@eqx.filter_jit
def update(
    model: eqx.nn.MLP, state: optax.OptState, points: jax.Array, distances: jax.Array
) -> tuple[eqx.nn.MLP, optax.OptState, jax.Array]:
    loss, gradients = eqx.filter_value_and_grad(mean_error)(model, points, distances)
    updates, state = OPTIMISER.update(gradients, state)
    return eqx.apply_updates(model, updates), state, loss


def main() -> None:
    rng = np.random.default_rng(0)
    cloud = KDTree(scan_torus(rng, 60_000))
    held_out = sample(rng, cloud)
    model = eqx.filter_jit(eqx.nn.MLP)(3, "scalar", width_size=128, depth=3, key=jax.random.key(0))
    state = jax.jit(OPTIMISER.init)(eqx.filter(model, eqx.is_array))
    evaluate = eqx.filter_jit(mean_error)
    print(f"untrained: held-out error {float(evaluate(model, *held_out)):.4f}")

    for step in range(STEPS):
        if step == WARM_UP:
            jax.block_until_ready(state)
            start = time.perf_counter()
        model, state, loss = update(model, state, *sample(rng, cloud))
        if step % 20 == 19:
            print(f"step {step + 1}: loss {float(loss):.4f}, held-out error {float(evaluate(model, *held_out)):.4f}")
    jax.block_until_ready(state)
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": STEPS, "mean_step_us": elapsed / (STEPS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
