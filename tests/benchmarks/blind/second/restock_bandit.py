"""Learns a shop-restocking policy online with flax against a NumPy simulator; a step is one day: act, sell, learn."""

import json
import tempfile
import time
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen, serialization
from flax.training.train_state import TrainState

SHOPS = 1024
PRODUCTS = 16
OPENING_HOURS = 12
ORDER_SIZES = 8
DAYS = 150
WARM_UP = 2


class Policy(linen.Module):
    @linen.compact
    def __call__(self, shelves: jax.Array) -> jax.Array:
        hidden = linen.tanh(linen.Dense(64)(shelves))
        return linen.Dense(PRODUCTS * ORDER_SIZES)(hidden).reshape(-1, PRODUCTS, ORDER_SIZES)


class Shops:
    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.popularity = self.rng.gamma(2.0, 0.5, (SHOPS, PRODUCTS))
        self.stock = np.full((SHOPS, PRODUCTS), 10)

    def observe(self) -> np.ndarray:
        return np.hstack([self.stock / 20, self.popularity]).astype(np.float32)

    def trade(self, orders: np.ndarray) -> np.ndarray:
        self.stock += 4 * orders
        profit = -2.4 * orders
        for _ in range(OPENING_HOURS):
            sold = np.minimum(self.rng.poisson(self.popularity), self.stock)
            self.stock -= sold
            profit += sold
        self.stock -= self.rng.binomial(self.stock, 0.3)
        return profit.astype(np.float32)


@jax.jit
def create_state(shelves: jax.Array) -> TrainState:
    policy = Policy()
    return TrainState.create(apply_fn=policy.apply, params=policy.init(jax.random.key(0), shelves), tx=optax.adam(3e-3))


@jax.jit
def act(state: TrainState, shelves: jax.Array) -> jax.Array:
    key = jax.random.fold_in(jax.random.key(1), state.step)
    return jax.random.categorical(key, state.apply_fn(state.params, shelves))


@partial(jax.jit, donate_argnums=0)
def learn(state: TrainState, shelves: jax.Array, orders: jax.Array, profit: jax.Array) -> TrainState:
    def loss(params: optax.Params) -> jax.Array:
        surprise = optax.softmax_cross_entropy_with_integer_labels(state.apply_fn(params, shelves), orders)
        return jnp.mean(surprise * (profit - profit.mean()))

    return state.apply_gradients(grads=jax.grad(loss)(state.params))


def main() -> None:
    shops = Shops()
    state = create_state(shops.observe())
    with tempfile.TemporaryDirectory() as folder:
        for day in range(DAYS):
            if day == WARM_UP:
                start = time.perf_counter()
            shelves = shops.observe()
            orders = np.asarray(act(state, shelves))
            profit = shops.trade(orders)
            state = learn(state, shelves, orders, profit)
            if day % 30 == 29:
                print(f"day {day}: profit per shop {profit.sum(1).mean():.1f}")
                Path(folder, f"policy_{day}.msgpack").write_bytes(serialization.to_bytes(state.params))
        jax.block_until_ready(state)
        elapsed = time.perf_counter() - start
    print(json.dumps({"steps": DAYS, "mean_step_us": elapsed / (DAYS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
