"""Kernels are really compiled, for an H100, by the installed PyTorch and Triton.

Only the driver is a stand-in: it notes each launch, and runs none.
"""

import importlib.util
import os
import sys
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from kernelscope_export import winners
from kernelscope_export.launch import Launch
from kernelscope_export.owners import AutotunerOwner, InductorOwner, JitOwner
from kernelscope_export.recipe import recipe

PYTHON = Path(__file__).resolve().parents[2] / "profiler/python"
HAS_TORCH = all(importlib.util.find_spec(name) for name in ("torch", "triton"))
SHARED_MEMORY_BYTES = 232_448

USERS = """
import triton, triton.language as tl
FACTOR = tl.constexpr(3)

@triton.jit
def tripled(value):
    return value * FACTOR

@triton.jit
def scale(x, y, n, BLOCK: tl.constexpr, BLOCK_OF_PAGE: tl.constexpr = 16):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tripled(tl.load(x + at, at < n)) + at // BLOCK_OF_PAGE, at < n)
"""
THROUGH_A_MODULE = USERS.replace("tripled(tl", "helpers.tripled(tl").replace("FACTOR =", "import helpers\nFACTOR =")

# The rest are in the forms that Inductor generates.
HEAD = """
import triton, triton.language as tl
from torch._inductor.runtime import triton_helpers, triton_heuristics
from torch._inductor.runtime.triton_helpers import libdevice, math as tl_math
from torch._inductor.runtime.hints import DeviceProperties

def meta(**signature):
    device = DeviceProperties("cuda", 0, 132, 90, 9, 65536, 2048, 1024, 32)
    aligned = {(0,): [["tt.divisibility", 16]], (1,): [["tt.divisibility", 16]]}
    return {"signature": signature, "device": device, "constants": {}, "configs": [aligned]}
"""
POINTWISE = """
@triton_heuristics.pointwise(
    size_hints={"x": 2048}, filename=__file__, min_elem_per_thread=0,
    triton_meta=meta(in_ptr0="*fp32", out_ptr0="*fp32", xnumel="i32", XBLOCK="constexpr"),
    inductor_meta={"grid_type": "Grid1D", "kernel_name": "NAME", "autotune_pointwise": False, MORE})
@triton.jit
def NAME(in_ptr0, out_ptr0, xnumel, XBLOCK : tl.constexpr):
    SIZES
    xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:]
    tmp0 = tl.load(in_ptr0 + xindex, xindex < xnumel)
    tl.store(out_ptr0 + xindex, triton_helpers.maximum(libdevice.erf(tmp0), tl_math.abs(tmp0)), xindex < xnumel)
"""
SPLIT = """
@triton_heuristics.persistent_reduction(
    size_hints={"x": 2048, "r0_": 1024}, filename=__file__,
    triton_meta=meta(in_ptr0="*fp32", ws_ptr="*fp32", xnumel="i32", XBLOCK="constexpr", RSPLIT_SIZE="constexpr",
                     NUM_STAGES="constexpr"),
    inductor_meta={"grid_type": "MixOrderReductionGrid", "kernel_name": "split", "RSPLIT_SIZE": ROWS})
@triton.jit
def split(in_ptr0, ws_ptr, xnumel, XBLOCK : tl.constexpr, RSPLIT_SIZE : tl.constexpr, NUM_STAGES : tl.constexpr):
    total = tl.zeros([XBLOCK], tl.float32)
    for row in tl.range(0, RSPLIT_SIZE, XBLOCK, num_stages=NUM_STAGES):
        xindex = tl.program_id(0) * RSPLIT_SIZE + row + tl.arange(0, XBLOCK)
        total += tl.load(in_ptr0 + xindex, xindex < xnumel, 0.0)
    tl.store(ws_ptr + tl.program_id(0), tl.sum(total))
"""
USERS_IN_A_GRAPH = """
from torch._inductor.runtime.triton_heuristics import config_to_dict
CONFIGS = [config_to_dict(triton.Config({"BLOCK": size}, num_warps=1)) for size in (128, 256)]
GRIDS = [{"config": one, "python": [str(-(-2000 // one["BLOCK"])), "1", "1"]} for one in CONFIGS]

@triton_heuristics.user_autotune(
    configs=CONFIGS, filename=__file__, custom_kernel=True,
    triton_meta=meta(x="*fp32", y="*fp32", n="i32", BLOCK="constexpr"),
    inductor_meta={"grid_type": "PrecomputedGrid", "precomputed_grids": GRIDS, "kernel_name": "copy_0",
                   "extra_launcher_args": []})
@triton.jit
def copy_0(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at, at < n), at < n)
"""


@unittest.skipUnless(HAS_TORCH, "needs PyTorch and Triton")
class WithoutADevice(unittest.TestCase):
    def setUp(self):
        import torch
        import triton
        from torch._inductor.runtime import triton_heuristics
        from triton.backends.compiler import GPUTarget

        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.launches, self.kernels = [], {}
        self.x, self.y = torch.zeros(2000), torch.zeros(2000)
        self.fits = lambda kernel: True

        def note(_launcher, x, y, z, stream, function, *rest):
            self.launches.append(Launch(self.kernels[function], (x, y, z), rest[4:]))

        self.note = type("Launcher", (), {"__call__": note})()

        def load(kernel):
            if not self.fits(kernel):
                raise triton.OutOfResources(2 * SHARED_MEMORY_BYTES, SHARED_MEMORY_BYTES, "shared memory")
            kernel.function = kernel.hash
            kernel._run, kernel.n_regs, kernel.n_spills = self.note, 32, 0
            self.kernels[kernel.hash] = kernel

        driver = SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda _: 0,
            get_current_target=lambda: GPUTarget("cuda", 90, 32),
            get_benchmarker=lambda: lambda call, **_: [len(self.launches), call()][:1] * 3,  # The first is fastest.
        )
        tuner = triton_heuristics.CachingAutotuner
        hooked = {
            triton.JITFunction: ("run", "_pack_args", "_do_compile"),
            triton.runtime.Autotuner: ("prune_configs",),
            tuner: ("run", "_make_launchers", "__getstate__"),
        }
        for patch in (
            *(mock.patch.object(kind, name, getattr(kind, name)) for kind, names in hooked.items() for name in names),
            mock.patch.object(triton.runtime.driver, "_active", driver),
            mock.patch.object(triton.compiler.CompiledKernel, "_init_handles", load),
            mock.patch.object(tuner, "benchmark_all_configs", lambda one, *_, **__: dict.fromkeys(one.launchers, 1.0)),
            mock.patch.object(triton_heuristics.triton_helpers, "set_driver_to_gpu"),
            mock.patch("torch._dynamo.device_interface.DeviceGuard"),
            mock.patch("torch.cuda.device"),
            mock.patch("torch.cuda.get_device_name", return_value="An H100"),
            mock.patch.object(winners, "WINNERS", []),
            mock.patch.dict(os.environ, TORCHINDUCTOR_AUTOTUNE_LOCAL_CACHE="0"),
            torch._inductor.config.patch(use_static_cuda_launcher=False),
        ):
            self.enterContext(patch)
        winners.machine.cache_clear()

    def load(self, text):
        path = self.directory / f"module{len(list(self.directory.iterdir()))}.py"
        path.write_text(text)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def through_a_module(self, helpers=USERS):
        sys.modules["helpers"] = self.load(helpers)
        sys.modules["helpers"].__name__ = "helpers"
        return self.load(THROUGH_A_MODULE).scale

    def autotuned(self, *sizes, **options):
        import triton

        return triton.autotune([triton.Config({"BLOCK": one}, **options) for one in sizes], ["n"])(
            self.load(USERS).scale
        )

    def pointwise(self, name="triton_poi_fused_0", sizes="xnumel = 2000", more=""):
        return getattr(
            self.load(HEAD + POINTWISE.replace("NAME", name).replace("SIZES", sizes).replace("MORE", more)), name
        )

    def split(self, rows):
        return self.load(HEAD + SPLIT.replace("ROWS", str(rows))).split

    def users_in_a_graph(self):
        return self.load(HEAD + USERS_IN_A_GRAPH).copy_0

    @staticmethod
    def grid(meta):
        return (-(-meta["n"] // meta["BLOCK"]),)

    def last(self):
        """The blocks and warps of the last launch."""
        return self.launches[-1].grid[0], self.launches[-1].kernel.metadata.num_warps

    def call(self, kernel, n=2000, x=None, **keywords):
        kernel[self.grid](self.x if x is None else x, self.y, n, **keywords)
        return self.last()

    def run_compiled(self, tuner, n=2000):
        tuner.run(self.x, self.y, n, stream=0)
        return self.last()

    def users_recipe(self, kernel, derives_constants=False, **keywords):
        self.call(kernel, **keywords)
        owner = AutotunerOwner if hasattr(kernel, "configs") else JitOwner
        keywords |= {"grid": self.grid, "warmup": False}
        return recipe(owner(kernel, (self.x, self.y, 2000), keywords), self.launches[-1], derives_constants)

    def inductor_recipe(self, tuner):
        self.run_compiled(tuner)
        return recipe(InductorOwner(tuner, (self.x, self.y, 2000), {"stream": 0}), self.launches[-1], False)
