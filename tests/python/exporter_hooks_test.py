"""The exporter's wrappers, on stand-ins for Triton, and on the PyTorch and Triton that are installed, if any are."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from types import SimpleNamespace

from kernelscope_export import launchers, sensitivity
from kernelscope_export.hooks import Hooks
from kernelscope_export.launch import Launch
from kernelscope_export.owners import CANDIDATES_KEY, Owner
from kernelscope_export.settings import Settings
from kernelscope_export.writer import Writer
from without_a_device import HAS_TORCH, PYTHON


class Wrappers(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        settings = Settings(self.directory, "test", 1, False, {})
        self.hooks = Hooks(settings, Writer(settings))
        self.hooks.writer.claims[os.getpid()] = True
        self.calls = []

    def original(self, *arguments, **keywords):
        self.calls.append((arguments, keywords))
        return "result"

    def test_a_kernel_that_cannot_be_read_is_launched_once_and_named(self):
        self.hooks.on_load(self.original, SimpleNamespace(function=7, name="odd"), later=True)
        arguments = ("launcher", 1, 1, 1, 0, 7, None, None, None, None, object())
        self.assertEqual(self.hooks.on_launch(self.original, *arguments, new=1), "result")
        self.assertEqual(self.calls[1:], [(arguments, {"new": 1})])
        self.assertEqual([one["name"] for one in self.hooks.writer.skipped], ["odd"])

    def test_a_launcher_of_another_form_gets_its_arguments(self):
        self.hooks.on_launch(self.original, "launcher", (1, 1, 1), stream=0)
        self.assertEqual(self.calls, [(("launcher", (1, 1, 1)), {"stream": 0})])

    def test_the_programs_own_error_is_not_hidden(self):
        self.hooks.kernels[7] = SimpleNamespace(name="k")
        with self.assertRaises(ZeroDivisionError):
            self.hooks.on_launch(lambda *_: 1 / 0, "launcher", 1, 1, 1, 0, 7)

    def test_launchers_are_built_side_by_side(self):
        both = threading.Barrier(2, timeout=20)

        class Launcher:
            def __init__(self, divisor):
                both.wait()
                self.launch = 6 // divisor

        launchers.build_ahead(Launcher)
        good, bad = Launcher(2), Launcher(0)
        self.assertEqual(good.launch, 3)
        self.assertFalse(hasattr(good, "other"))
        self.assertRaises(ZeroDivisionError, getattr, bad, "launch")

    def test_the_cache_check_gets_arguments_that_were_added_later(self):
        def check(configs, filename, inductor_meta, fourth=False, fifth=False):
            return fourth, fifth

        tuner = type("Tuner", (), dict.fromkeys(("_precompile_config", "precompile", "bench", "run"), check))
        module = SimpleNamespace(CachingAutotuner=tuner, check_autotune_cache=check)
        self.hooks.patch_inductor(module)
        meta = {}
        config = SimpleNamespace(kwargs={"XBLOCK": 8}, num_warps=2)
        self.assertEqual(module.check_autotune_cache([config], "f", meta, 4, fifth=5), (4, 5))
        self.assertEqual(meta[CANDIDATES_KEY], [{"XBLOCK": 8, "num_warps": 2}])

    def test_an_integer_that_triton_3_2_compiled_in_is_not_passed(self):
        source = SimpleNamespace(signature={"n": "i32", "stride": "i32"}, constants={"stride": 1, "BLOCK": 64})
        launch = Launch(SimpleNamespace(src=source, metadata=None), (1, 1, 1), (100, 1))
        self.assertEqual([one.name for one in launch.arguments()], ["n"])

    def test_a_config_has_the_warps_that_were_asked_for(self):
        module = 'module attributes {"ttg.num-warps" = 4 : i32, "ttg.total-num-warps" = 12 : i32}'
        kernel = SimpleNamespace(asm={"ttgir": module}, metadata=SimpleNamespace(num_warps=12, num_stages=3))
        self.assertEqual(Owner().chosen(kernel)["num_warps"], 4)

    @unittest.skipUnless(HAS_TORCH, "needs PyTorch and Triton")
    def test_the_terms_of_sums_that_cancel_are_measured(self):
        import torch

        terms = torch.randn(200, 10_000, generator=torch.Generator().manual_seed(1))
        terms -= terms.mean(1, keepdim=True)
        nudged = sensitivity.nudged(terms.flatten().view(torch.uint8), terms.dtype).view(terms.dtype)
        # Ten thousand terms of size one have a root sum of squares of 100.
        self.assertTrue(30 < sensitivity.term_size(terms.sum(1), nudged.view_as(terms).sum(1)) < 100)

    @unittest.skipUnless(HAS_TORCH, "needs PyTorch and Triton")
    def test_the_installed_pytorch_takes_every_wrapper(self):
        program = """if True:
            import torch, triton, triton.backends.nvidia.driver
            from torch._inductor.runtime import triton_heuristics as heuristics
            meta = {}
            heuristics.check_autotune_cache([triton.Config({"XBLOCK": 8})], None, meta)
            assert meta["kernelscope_candidates"][0]["XBLOCK"] == 8
            assert torch.compile(lambda x: (x * 2).sum())(torch.ones(4)) == 8"""
        settings = {"directory": str(self.directory), "name": "", "most_bytes": 1, "memory_snapshot": False}
        variables = {"KERNELSCOPE_EXPORT": json.dumps(settings | {"references": {}}), "PYTHONPATH": f"{PYTHON}/startup"}
        subprocess.run([sys.executable, "-c", program], env=os.environ | variables, check=True)
        self.assertFalse((self.directory / "problems.txt").exists())
