"""Fit a neural field to a synthetic elevation survey with Equinox and Optax."""

import time

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

WIDTH = 512
BLOCKS = 24
POINTS = 8192
MAX_STEPS = 140
SECONDS = 3.0


class Block(eqx.Module):
    weight: jax.Array
    bias: jax.Array

    def __init__(self, rng):
        self.weight = jnp.asarray(rng.normal(0, WIDTH**-0.5, (WIDTH, WIDTH)).astype(np.float32))
        self.bias = jnp.asarray(np.zeros(WIDTH, np.float32))

    def __call__(self, x):
        return x + 0.2 * jnp.tanh(x @ self.weight + self.bias)


class Field(eqx.Module):
    blocks: list

    def __init__(self, rng):
        self.blocks = [Block(rng) for _ in range(BLOCKS)]

    def __call__(self, x):
        for block in self.blocks:
            x = block(x)
        return x.mean(axis=1)


@eqx.filter_jit
@eqx.filter_value_and_grad
def survey_error(field, features, heights):
    return jnp.mean((field(features) - heights) ** 2)


def make_survey(rng):
    places = rng.uniform(-1, 1, (POINTS, 2))
    heights = 0.3 * np.sin(5 * places[:, 0]) * np.cos(3 * places[:, 1]) + 0.1 * places[:, 0]
    phases = places @ rng.normal(0, 6, (2, WIDTH // 2))
    features = np.concatenate([np.sin(phases), np.cos(phases)], axis=1)
    return jnp.asarray(features.astype(np.float32)), jnp.asarray(heights.astype(np.float32))


def main():
    rng = np.random.default_rng(0)
    features, heights = make_survey(rng)
    field = Field(rng)
    optimizer = optax.adam(1e-4)
    state = optimizer.init(field)

    def step(field, state):
        error, gradients = survey_error(field, features, heights)
        updates, state = optimizer.update(gradients, state)
        return eqx.apply_updates(field, updates), state, error

    for _ in range(2):
        field, state, error = step(field, state)
    jax.block_until_ready(field)

    steps = 0
    start = time.perf_counter()
    while steps < 25 or (steps < MAX_STEPS and time.perf_counter() - start < SECONDS):
        field, state, error = step(field, state)
        steps += 1
    jax.block_until_ready(field)
    print(f"{steps} steps in {time.perf_counter() - start:.2f} s, error {float(error):.5f}")


if __name__ == "__main__":
    main()
