"""Learn to control a greenhouse's vents from synthetic past transitions, by Q-learning in Flax and Optax."""

import os
import tempfile
import time
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.traverse_util import flatten_dict

SENSORS = 24
ACTIONS = 8
TRANSITIONS = 32768
SYNC_EVERY = 20
SECONDS = 2.5


class Critic(nn.Module):
    @nn.compact
    def __call__(self, x):
        for _ in range(3):
            x = nn.relu(nn.Dense(512)(x))
        return nn.Dense(ACTIONS)(x)


critic = Critic()
optimizer = optax.adam(3e-4)


@jax.jit
def update(params, target, state, replay):
    goal = replay["reward"] + 0.9 * critic.apply(target, replay["after"]).max(axis=1)

    def error(params):
        chosen = critic.apply(params, replay["before"]) * jax.nn.one_hot(replay["action"], ACTIONS)
        return jnp.mean((chosen.sum(axis=1) - goal) ** 2)

    loss, grads = jax.value_and_grad(error)(params)
    changes, state = optimizer.update(grads, state)
    return optax.apply_updates(params, changes), state, loss


def make_replay(rng):
    before = rng.standard_normal((TRANSITIONS, SENSORS), dtype=np.float32)
    action = rng.integers(ACTIONS, size=TRANSITIONS, dtype=np.int32)
    after = 0.9 * before + 0.2 * rng.standard_normal((ACTIONS, SENSORS), dtype=np.float32)[action]
    return {"before": before, "action": action, "after": after, "reward": -np.abs(after[:, 0])}


def publish(path, params, replay):
    weights = flatten_dict(jax.device_get(params), sep=".")
    np.savez_compressed(path, **weights, **replay)


def main():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    rng = np.random.default_rng(0)
    history = make_replay(rng)
    replay = jax.device_put(history)
    params = target = jax.jit(critic.init)(jax.random.key(0), history["before"][:1])
    state = jax.jit(optimizer.init)(params)
    for _ in range(2):
        params, state, loss = update(params, target, state, replay)
    loss.block_until_ready()

    with tempfile.TemporaryDirectory() as folder:
        steps = 0
        start = time.perf_counter()
        while steps < 25 or time.perf_counter() - start < SECONDS:
            params, state, loss = update(params, target, state, replay)
            steps += 1
            if steps % SYNC_EVERY == 0:
                target = params
                publish(Path(folder) / "agent.npz", params, history)
        loss.block_until_ready()
        elapsed = time.perf_counter() - start
    print(f"{steps} steps in {elapsed:.2f} s, loss {float(loss):.4f}")


if __name__ == "__main__":
    main()
