"""Reduce synthetic X-ray diffraction exposures to maps of Bragg peaks with CuPy."""

import hashlib
import subprocess
import tempfile
import time
from pathlib import Path

import cupy as cp
import numpy as np

SIDE = 2048
FRAMES = 32
THRESHOLD = 9.5
SECONDS = 2.5


class Calibration:
    def __init__(self, folder):
        self.folder = folder
        self.dark, self.gain = cp.asarray(np.load(folder / "detector.npy"))

    def verify(self):
        subprocess.run(["sha256sum", "--check", "--status", "SHA256SUMS"], cwd=self.folder, check=True)

    def apply(self, frames):
        self.verify()
        return (frames - self.dark) * self.gain


def write_calibration(folder):
    tables = np.random.default_rng(0).random((2, SIDE, SIDE), dtype=np.float32)
    tables[1] = 0.95 + 0.1 * tables[1]
    np.save(folder / "detector.npy", tables)
    digest = hashlib.sha256((folder / "detector.npy").read_bytes()).hexdigest()
    (folder / "SHA256SUMS").write_text(f"{digest}  detector.npy\n")


def main():
    rng = cp.random.RandomState(0)
    exposures = [10 * rng.random_sample((FRAMES, SIDE, SIDE), dtype=cp.float32) for _ in range(3)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_calibration(folder)
        calibration = Calibration(folder)
        hits = cp.zeros((FRAMES, SIDE, SIDE), dtype=cp.int32)
        hits += calibration.apply(exposures[0]) > THRESHOLD
        cp.cuda.get_current_stream().synchronize()

        done = 0
        start = time.perf_counter()
        while done < 25 or time.perf_counter() - start < SECONDS:
            done += 1
            hits += calibration.apply(exposures[done % len(exposures)]) > THRESHOLD
        cp.cuda.get_current_stream().synchronize()
        elapsed = time.perf_counter() - start
    print(f"{done} exposures in {elapsed:.2f} s, {hits[0].get().max()} hits in the first frame's brightest pixel")


if __name__ == "__main__":
    main()
