"""Back-tests value at risk with CuPy over scenarios kept in host memory; a step is one trading day."""

import json
import time

import cupy as cp
import numpy as np

HISTORY = 120_000
WINDOW = 60_000
ASSETS = 768
DESKS = 12
DAYS = 110
WARM_UP = 2


def value_at_risk(scenarios: cp.ndarray, positions: cp.ndarray) -> cp.ndarray:
    losses = -(positions @ scenarios.T)
    return losses.mean(axis=1) + 2.326 * losses.std(axis=1)


def main() -> None:
    rng = np.random.default_rng(0)
    returns = rng.random((HISTORY, ASSETS), dtype=np.float32)
    returns -= 0.5
    returns *= 0.04
    positions = rng.normal(0, 1e4, (DESKS, ASSETS)).astype(np.float32)
    scenarios = cp.empty((WINDOW, ASSETS), dtype=cp.float32)
    stride = (HISTORY - WINDOW) // DAYS

    breaches = 0
    for day in range(DAYS):
        if day == WARM_UP:
            start = time.perf_counter()
        first = day * stride
        positions += rng.normal(0, 200, positions.shape).astype(np.float32)
        scenarios.set(returns[first : first + WINDOW])
        book = cp.asarray(positions)
        risk = value_at_risk(scenarios, book).get()
        realised = -(positions * returns[first + WINDOW]).sum(axis=1)
        breaches += int((realised > risk).sum())
        if day % 21 == 0:
            stressed = value_at_risk(cp.minimum(scenarios, 0.01), book).get()
            print(f"day {day}: risk {risk.sum():.0f}, stressed {stressed.sum():.0f}, {breaches} breaches so far")
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": DAYS, "mean_step_us": elapsed / (DAYS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
