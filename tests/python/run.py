"""Runs the tests of this folder, or those that are named, and lists each skip as Qt Test does."""

import os
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "profiler/python"))

with tempfile.TemporaryDirectory() as caches:
    os.environ.update(TRITON_CACHE_DIR=f"{caches}/triton", TORCHINDUCTOR_CACHE_DIR=f"{caches}/inductor")
    loader = unittest.defaultTestLoader
    suite = loader.loadTestsFromNames(sys.argv[1:]) if sys.argv[1:] else loader.discover(HERE, "*_test.py")
    result = unittest.TextTestRunner().run(suite)
for test, reason in result.skipped:
    print(f"SKIP   : Python::{test.id()} {reason}")
sys.exit(not result.wasSuccessful() or result.testsRun == 0)
