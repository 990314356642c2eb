"""Render a slow zoom into a Lyapunov fractal with CuPy."""

import queue
import threading
import time

import cupy as cp
import cupyx
import cv2
import numpy as np

HEIGHT, WIDTH = 720, 1280
DEPTH = 2
SECONDS = 2.8

shade = cp.RawKernel(
    r"""
extern "C" __global__ void shade(unsigned char* image, int height, int width, float span) {
    int pixel = blockIdx.x * blockDim.x + threadIdx.x;
    if (pixel >= height * width) return;
    float a = 3.7f + span * (float(pixel % width) / width - 0.5f);
    float b = 3.6f + span * (float(pixel / width) - 0.5f * height) / width;
    float x = 0.4f, total = 0.0f;
    for (int n = 0; n < 4000; ++n) {
        float rate = n % 5 < 2 ? a : b;
        x = rate * x * (1.0f - x);
        total += logf(fabsf(rate * (1.0f - 2.0f * x)) + 1e-9f);
    }
    float exponent = total / 4000.0f;
    float level = 255.0f * tanhf(2.0f * fabsf(exponent));
    image[3 * pixel] = exponent > 0.0f ? level : 0.1f * level;
    image[3 * pixel + 1] = exponent > 0.0f ? 0.3f * level : 0.8f * level;
    image[3 * pixel + 2] = exponent > 0.0f ? 0.1f * level : level;
}
""",
    "shade",
)


class Film:
    def __init__(self):
        self.stills = []
        self.frames = queue.Queue(maxsize=DEPTH)
        self.thread = threading.Thread(target=self.develop, daemon=True)
        self.thread.start()

    def develop(self):
        while (frame := self.frames.get()) is not None:
            self.stills.append(cv2.imencode(".png", frame, [cv2.IMWRITE_PNG_COMPRESSION, 4])[1])

    def add(self, frame):
        self.frames.put(frame)

    def close(self):
        self.frames.put(None)
        self.thread.join()


def render(image, span):
    shade((HEIGHT * WIDTH // 256,), (256,), (image, np.int32(HEIGHT), np.int32(WIDTH), np.float32(span)))


def main():
    image = cp.empty((HEIGHT, WIDTH, 3), dtype=cp.uint8)
    frames = [cupyx.empty_pinned(image.shape, dtype=np.uint8) for _ in range(DEPTH + 2)]
    render(image, 0.55)
    image.get(out=frames[0])

    film = Film()
    count = 0
    start = time.perf_counter()
    while count < 30 or time.perf_counter() - start < SECONDS:
        frame = frames[count % len(frames)]
        render(image, 0.55 * 0.995**count)
        image.get(out=frame)
        film.add(frame)
        count += 1
    film.close()
    megabytes = sum(still.size for still in film.stills) / 1e6
    print(f"{count} frames in {time.perf_counter() - start:.2f} s, {megabytes:.1f} MB")


if __name__ == "__main__":
    main()
