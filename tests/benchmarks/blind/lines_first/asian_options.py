"""Price a book of Asian call options by Monte Carlo simulation with CuPy."""

import math
import os
import tempfile
import time

import cupy as cp
import numpy as np

PATHS = 1 << 23
FIXINGS = 756
RATE = 0.03
YEARS = 3.0

SOURCE = r"""
__device__ float uniform(unsigned long long &state) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return ((unsigned)(state >> 41) + 0.5f) / 8388608.0f;
}

extern "C" __global__ void payoff(double *total, float strike, float drift, float shock, int fixings) {
    unsigned long long state = (blockIdx.x * blockDim.x + threadIdx.x + 1ULL) * 0x9E3779B97F4A7C15ULL;
    state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9ULL;
    float log_return = 0.0f, sum = 0.0f;
    for (int day = 0; day < fixings; ++day) {
        float radius = sqrtf(fmaxf(-2.0f * __logf(uniform(state)), 0.0f));
        log_return += drift + shock * radius * __cosf(6.2831853f * uniform(state));
        sum += 100.0f * __expf(log_return);
    }
    float value = fmaxf(sum / fixings - strike, 0.0f);
    for (int lane = 16; lane > 0; lane /= 2) value += __shfl_down_sync(0xffffffffu, value, lane);
    if (threadIdx.x % 32 == 0) atomicAdd(total, (double)value);
}
"""


class Valuation:
    def __init__(self, kernel, strike, volatility):
        dt = YEARS / FIXINGS
        drift = np.float32((RATE - volatility**2 / 2) * dt)
        shock = np.float32(volatility * math.sqrt(dt))
        self.total = cp.zeros(1, dtype=cp.float64)
        kernel((PATHS // 256,), (256,), (self.total, np.float32(strike), drift, shock, np.int32(FIXINGS)))
        self.finished = cp.cuda.Event(disable_timing=True)
        self.finished.record()

    def result(self):
        while not self.finished.done:
            time.sleep(0.05)
        return math.exp(-RATE * YEARS) * float(self.total.get()[0]) / PATHS


def main():
    kernel = cp.RawKernel(SOURCE, "payoff")
    print(f"reference price {Valuation(kernel, 100.0, 0.2).result():.4f}")
    book = [(strike, volatility) for strike in range(75, 135, 5) for volatility in (0.1, 0.15, 0.2, 0.3, 0.4)]

    prices = {}
    start = time.perf_counter()
    for strike, volatility in book:
        valuation = Valuation(kernel, strike, volatility)
        prices[strike, volatility] = valuation.result()
    print(f"{len(book)} contracts in {time.perf_counter() - start:.2f} s, book value {sum(prices.values()):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CUPY_CACHE_DIR"] = cache
        main()
