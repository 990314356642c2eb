"""Calibrates and stacks telescope exposures with CuPy; a step is one exposure, corrected and handed back."""

import json
import time

import cupy as cp
import numpy as np

SHAPE = (4096, 4096)
EXPOSURES = 90
WARM_UP = 2
SATURATION = 60000.0


def calibrate(raw: cp.ndarray, dark: cp.ndarray, flat: cp.ndarray) -> cp.ndarray:
    frame = (raw - dark) / flat
    frame -= frame[::64, ::64].mean()
    return cp.clip(frame, -100.0, SATURATION)


def main() -> None:
    rng = np.random.default_rng(0)
    camera_buffers = [1000 + 50 * rng.random(SHAPE, dtype=np.float32) for _ in range(4)]
    dark = cp.asarray(20 * rng.random(SHAPE, dtype=np.float32))
    flat = cp.asarray(0.95 + 0.1 * rng.random(SHAPE, dtype=np.float32))
    stack = cp.zeros(SHAPE, dtype=cp.float32)
    raw = cp.empty(SHAPE, dtype=cp.float32)
    display = np.empty(SHAPE, dtype=np.float32)

    for exposure in range(EXPOSURES):
        if exposure == WARM_UP:
            start = time.perf_counter()
        raw.set(camera_buffers[exposure % len(camera_buffers)])
        frame = calibrate(raw, dark, flat)
        stack += frame
        frame.get(out=display)
        if exposure % 15 == 0:
            noise = float(stack[:256, :256].std()) / (exposure + 1)
            print(f"exposure {exposure}: centre pixel {display[2048, 2048]:.1f}, noise of the stack {noise:.2f}")
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": EXPOSURES, "mean_step_us": elapsed / (EXPOSURES - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
