"""Renders a zoom into the Mandelbrot set with Numba CUDA and saves it as PNG files; a step is one frame."""

import json
import math
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

np.row_stack = np.vstack  # numba-cuda still needs this alias, which NumPy has dropped.

from numba import cuda  # noqa: E402

WIDTH, HEIGHT = 800, 448
CENTRE_X, CENTRE_Y = -0.743643887037151, 0.131825904205330
FRAMES = 56
WARM_UP = 1


@cuda.jit
def escape_time(counts: np.ndarray, pixel: float, iterations: int) -> None:
    column, row = cuda.grid(2)
    if column >= WIDTH or row >= HEIGHT:
        return
    c = complex(CENTRE_X + (column - WIDTH / 2) * pixel, CENTRE_Y + (row - HEIGHT / 2) * pixel)
    z = 0j
    counts[row, column] = 0.0
    for i in range(iterations):
        z = z * z + c
        radius = z.real * z.real + z.imag * z.imag
        if radius > 256.0:
            counts[row, column] = i + 4 - math.log2(math.log2(radius))
            return


@cuda.jit
def colour(counts: np.ndarray, picture: np.ndarray) -> None:
    column, row = cuda.grid(2)
    if column < WIDTH and row < HEIGHT:
        phase = 0.6 * math.sqrt(counts[row, column])
        for channel in range(3):
            picture[row, column, channel] = int(127.5 - 127.5 * math.cos(phase * (1 + 0.2 * channel)))


def main() -> None:
    counts = cuda.device_array((HEIGHT, WIDTH), dtype=np.float32)
    picture = cuda.device_array((HEIGHT, WIDTH, 3), dtype=np.uint8)
    block = (16, 16)
    grid = (math.ceil(WIDTH / block[0]), math.ceil(HEIGHT / block[1]))

    with tempfile.TemporaryDirectory() as folder:
        for frame in range(FRAMES):
            if frame == WARM_UP:
                start = time.perf_counter()
            zoom = 1.25**frame
            escape_time[grid, block](counts, 3.0 / WIDTH / zoom, 200 + 25 * frame)
            colour[grid, block](counts, picture)
            image = Image.fromarray(picture.copy_to_host())
            ImageDraw.Draw(image).text((10, 10), f"x {zoom:,.0f}", fill="white")
            image.save(Path(folder, f"frame_{frame:04d}.png"))
            if frame % 14 == 0:
                image.resize((200, 112)).save(Path(folder, "preview.jpg"))
                print(f"frame {frame}: zoom {zoom:.3g}")
        elapsed = time.perf_counter() - start
    print(json.dumps({"steps": FRAMES, "mean_step_us": elapsed / (FRAMES - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
