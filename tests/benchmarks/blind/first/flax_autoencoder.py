"""Trains a sparse autoencoder on synthetic activations with flax and optax; a step is one optimiser update."""

import json
import tempfile
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen
from flax.training.train_state import TrainState

WIDTH = 1024
FEATURES = 8192
BATCH = 16384
STEPS = 240
WARM_UP = 2


class SparseAutoencoder(linen.Module):
    @linen.compact
    def __call__(self, x: jax.Array) -> tuple[jax.Array, jax.Array]:
        init = linen.initializers.variance_scaling(1.0, "fan_in", "uniform")
        codes = linen.relu(linen.Dense(FEATURES, kernel_init=init, name="encoder")(x))
        return linen.Dense(WIDTH, kernel_init=init, name="decoder")(codes), codes


@jax.jit
def create_state(key: jax.Array) -> TrainState:
    model = SparseAutoencoder()
    params = model.init(key, jnp.zeros((1, WIDTH)))
    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(3e-4))
    return TrainState.create(apply_fn=model.apply, params=params, tx=optimiser)


@jax.jit
def train_step(state: TrainState, key: jax.Array) -> tuple[TrainState, jax.Array, jax.Array]:
    x = jax.random.uniform(jax.random.fold_in(key, state.step), (BATCH, WIDTH), minval=-1.0) ** 3

    def loss_of(params: dict) -> tuple[jax.Array, jax.Array]:
        rebuilt, codes = state.apply_fn(params, x)
        return jnp.mean((rebuilt - x) ** 2) + 0.05 * jnp.mean(codes), jnp.mean(codes > 0)

    (loss, density), gradients = jax.value_and_grad(loss_of, has_aux=True)(state.params)
    return state.apply_gradients(grads=gradients), loss, density


def main() -> None:
    state = create_state(jax.random.key(0))
    data_key = jax.random.key(1)
    with tempfile.TemporaryDirectory() as folder:
        for step in range(STEPS):
            if step == WARM_UP:
                jax.block_until_ready(state)
                start = time.perf_counter()
            state, loss, density = train_step(state, data_key)
            if step % 25 == 24:
                print(f"step {step + 1}: loss {float(loss):.4f}, active features {float(density):.1%}")
            if step % 100 == 99:
                np.save(Path(folder) / f"dictionary_{step + 1}.npy", state.params["params"]["decoder"]["kernel"])
        jax.block_until_ready(state)
        elapsed = time.perf_counter() - start
    print(json.dumps({"steps": STEPS, "mean_step_us": elapsed / (STEPS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
