"""Recipes, the compiler and the module of winners, on the installed PyTorch and Triton.

Kernels are really compiled, for an H100. Only the driver is a stand-in: it notes each launch, and runs none.
"""

import contextlib
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

PYTHON = Path(__file__).resolve().parents[2] / "profiler/python"
sys.path.insert(0, str(PYTHON))

from compile_server import compile_config  # noqa: E402
from kernelscope_export import winners  # noqa: E402
from kernelscope_export.hooks import Hooks  # noqa: E402
from kernelscope_export.kernel_module import module_text  # noqa: E402
from kernelscope_export.launch import Launch, Unsupported  # noqa: E402
from kernelscope_export.owners import AutotunerOwner, InductorOwner, JitOwner  # noqa: E402
from kernelscope_export.recipe import recipe  # noqa: E402
from kernelscope_export.settings import Settings  # noqa: E402
from kernelscope_export.writer import Writer  # noqa: E402

HAS_TORCH = all(importlib.util.find_spec(name) for name in ("torch", "triton"))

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

# In the form that Inductor generates.
GENERATED = """
import triton, triton.language as tl
from torch._inductor.runtime import triton_helpers, triton_heuristics
from torch._inductor.runtime.triton_helpers import libdevice, math as tl_math
from torch._inductor.runtime.hints import DeviceProperties

@triton_heuristics.pointwise(
    size_hints={"x": 2048}, filename=__file__, min_elem_per_thread=0,
    triton_meta={"signature": {"in_ptr0": "*fp32", "out_ptr0": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr"},
                 "device": DeviceProperties("cuda", 0, 132, 90, 9, 65536, 2048, 1024, 32), "constants": {},
                 "configs": [{(0,): [["tt.divisibility", 16]], (1,): [["tt.divisibility", 16]]}]},
    inductor_meta={"grid_type": "Grid1D", "kernel_name": "NAME", "autotune_pointwise": False})
@triton.jit
def NAME(in_ptr0, out_ptr0, xnumel, XBLOCK : tl.constexpr):
    SIZE
    xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:]
    tmp0 = tl.load(in_ptr0 + xindex, xindex < xnumel)
    tl.store(out_ptr0 + xindex, triton_helpers.maximum(libdevice.erf(tmp0), tl_math.abs(tmp0)), xindex < xnumel)
"""


def instructions(kernel):
    return [line for line in kernel.asm["ptx"].splitlines() if re.match(r"\s+[a-z@]", line)]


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

        def note(x, y, z, stream, function, *rest):
            self.launches.append(Launch(self.kernels[function], (x, y, z), rest[4:]))

        self.note = note

        def load(kernel):
            kernel.module = kernel.function = kernel.hash
            kernel._run, kernel.n_regs, kernel.n_spills = self.note, 32, 0
            self.kernels[kernel.hash] = kernel

        driver = SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda _: 0,
            get_current_target=lambda: GPUTarget("cuda", 90, 32),
            get_benchmarker=lambda: lambda call, **_: [len(self.launches), call()][:1] * 3,
        )
        for patch in (
            mock.patch.object(triton.runtime.driver, "_active", driver),
            mock.patch.object(triton.compiler.CompiledKernel, "_init_handles", load),
            mock.patch.object(triton.JITFunction, "run", triton.JITFunction.run),
            mock.patch.object(triton_heuristics.CachingAutotuner, "run", triton_heuristics.CachingAutotuner.run),
            mock.patch.object(triton_heuristics.triton_helpers, "set_driver_to_gpu"),
            mock.patch("torch._dynamo.device_interface.DeviceGuard"),
            mock.patch("torch.cuda.device"),
            mock.patch("torch.cuda.get_device_name", return_value="An H100"),
            mock.patch.object(winners, "WINNERS", []),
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

    def generated(self, name="triton_poi_fused_0", size="xnumel = 2000"):
        return getattr(self.load(GENERATED.replace("NAME", name).replace("SIZE", size)), name)

    def saved(self, launch):
        path = self.directory / "saved.py"
        path.write_text(module_text(launch.kernel))
        return str(path)

    def apply(self, made, **changes):
        winners.WINNERS.append(json.loads(json.dumps({"match": made["match"], "config": made["own"] | changes})))
        for name, patch in winners.PATCHES.items():
            patch(sys.modules[name])

    def last(self):
        return self.launches[-1].grid[0], self.launches[-1].kernel.metadata.num_warps

    def users_recipe(self, kernel, grid, owner=JitOwner, derives_constants=False, **keywords):
        arguments, keywords = (self.x, self.y, 2000), keywords | {"grid": grid, "warmup": False}
        kernel.run(*arguments, **keywords)
        return recipe(owner(kernel, arguments, keywords), self.launches[-1], derives_constants)

    @staticmethod
    def grid(meta):
        return (-(-meta["n"] // meta["BLOCK"]),)

    def test_a_saved_kernel_compiles_to_what_the_program_would_run(self):
        scale = self.load(USERS).scale
        scale[(16,)](self.x, self.y, 2000, BLOCK=128)
        path = self.saved(self.launches[0])
        scale[(4,)](self.x, self.y, 2000, BLOCK=512, num_warps=2)
        compiled = compile_config(path, {"BLOCK": 512, "num_warps": 2})
        self.assertEqual(instructions(compiled), instructions(self.launches[1].kernel))
        self.assertNotEqual(instructions(compiled), instructions(self.launches[0].kernel))

    def test_only_blocks_that_the_grid_follows_may_change(self):
        scale = self.load(USERS).scale
        made = self.users_recipe(scale, self.grid, BLOCK=128, BLOCK_OF_PAGE=16)
        self.assertIn({"blocks": {"BLOCK": 512}, "grid": [4, 1, 1]}, made["tiles"])
        fixed = [{"blocks": {}, "grid": [16, 1, 1]}]
        self.assertEqual(self.users_recipe(scale, (16,), BLOCK=128)["tiles"], fixed)
        self.assertEqual(self.users_recipe(scale, self.grid, derives_constants=True, BLOCK=128)["tiles"], fixed)

    def test_a_users_winner_holds_only_for_what_it_was_checked_on(self):
        self.apply(self.users_recipe(self.load(USERS).scale, self.grid, BLOCK=128), BLOCK=1024, num_warps=8)
        moved = self.load("\n\n" + USERS).scale
        moved[self.grid](self.x, self.y, 2000, BLOCK=128)
        self.assertEqual(self.last(), (2, 8))
        for kernel, x, n, page in (
            (moved, self.x, 1999, 16),
            (moved, self.x.half(), 2000, 16),
            (moved, self.x, 2000, 32),
            (self.load(USERS.replace("(3)", "(4)")).scale, self.x, 2000, 16),
            (self.load(USERS.replace("value * FACTOR", "value + FACTOR")).scale, self.x, 2000, 16),
        ):
            kernel[self.grid](x, self.y, n, BLOCK=128, BLOCK_OF_PAGE=page)
            self.assertEqual(self.last(), (16, 4))
        winners.machine.cache_clear()
        with mock.patch("torch.cuda.get_device_name", return_value="Another GPU"):
            self.load(USERS).scale[self.grid](self.x, self.y, 2000, BLOCK=128)
        self.assertEqual(self.last(), (16, 4))

    def test_a_winner_replaces_whatever_an_autotuner_chooses(self):
        import triton

        def tuned(*sizes, **options):
            return triton.autotune([triton.Config({"BLOCK": one}, **options) for one in sizes], [])(
                self.load(USERS).scale
            )

        with self.assertRaisesRegex(Unsupported, "pre_hook"):
            self.users_recipe(tuned(64, pre_hook=len), self.grid, AutotunerOwner)
        self.apply(self.users_recipe(tuned(64, 128), self.grid, AutotunerOwner), BLOCK=1024, num_warps=8)
        tuned(128, 64)[self.grid](self.x, self.y, 2000)
        self.assertEqual(self.last(), (2, 8))

    def inductor_recipe(self, tuner):
        tuner.run(self.x, self.y, 2000, stream=0)
        return recipe(InductorOwner(tuner, (self.x, self.y, 2000), {"stream": 0}), self.launches[-1], False)

    def test_an_inductor_kernel_gets_its_winner_under_any_number(self):
        made = self.inductor_recipe(self.generated())
        self.assertEqual(made["tiles"][-1], {"blocks": {"XBLOCK": 2048}, "grid": [1, 1, 1]})
        path = self.saved(self.launches[0])
        self.apply(made, XBLOCK=1024, num_warps=2)
        for name in ("triton_poi_fused_7", "triton_poi_fused_0"):
            tuner = self.generated(name)
            for _ in range(2):
                tuner.run(self.x, self.y, 2000, stream=0)
                self.assertEqual(self.last(), (2, 2))
        compiled = compile_config(path, {"XBLOCK": 1024, "num_warps": 2})
        self.assertEqual(instructions(compiled), instructions(self.launches[-1].kernel))

    def test_a_split_reduction_keeps_its_split_and_varies_its_stages(self):
        tuner = self.generated()
        tuner.run(self.x, self.y, 2000, stream=0)
        tuner.inductor_meta["grid_type"] = "MixOrderReductionGrid"
        owner = InductorOwner(tuner, (self.x, self.y, 2000), {"stream": 0})
        owner.chosen = lambda _: {"XBLOCK": 2, "RSPLIT_SIZE": 4, "NUM_STAGES": 1, "num_warps": 2}
        tiles = recipe(owner, self.launches[-1], False)["tiles"]
        pairs = [(one["blocks"]["XBLOCK"], one["blocks"]["NUM_STAGES"]) for one in tiles]
        self.assertEqual(pairs, [(1, 1), (1, 2), (1, 3), (1, 4), (2, 1), (2, 2), (4, 1)])
        self.assertEqual({one["grid"][0] for one in tiles}, {500})

    def test_a_dynamic_kernel_gets_its_winner_at_that_size_alone(self):
        made = self.inductor_recipe(self.generated(size="pass"))
        own = self.last()
        self.apply(made, XBLOCK=1024, num_warps=2)
        tuner = self.generated(size="pass")
        for size, expected in ((2000, (2, 2)), (1999, own), (2000, (2, 2))):
            tuner.run(self.x, self.y, size, stream=0)
            self.assertEqual(self.last(), expected)

    def test_the_exporter_saves_the_chosen_kernels_with_their_recipes(self):
        import torch
        import triton

        settings = Settings(self.directory, "test", 1 << 20, False, {}, frozenset(["scale"]))
        hooks = Hooks(settings, Writer(settings))
        hooks.kernels = self.kernels
        hooks.writer.claims[os.getpid()] = True
        hooks.patches()["triton.runtime.jit"](triton.runtime.jit)
        self.note = lambda *arguments: hooks.on_launch(lambda *_: None, None, *arguments)
        memory = mock.Mock(cache_bytes=lambda: 1)
        memory.copy_of = lambda _, size, __: torch.zeros(size, dtype=torch.uint8)
        memory.is_capturing.return_value = False
        memory.uploaded = lambda _: contextlib.nullcontext(0)
        for module in ("hooks", "capture", "writer"):
            self.enterContext(mock.patch(f"kernelscope_export.{module}.device_memory", memory))
        self.enterContext(mock.patch.object(Launch, "require_supported"))
        self.load(USERS.replace("scale", "other")).other[self.grid](self.x, self.y, 2000, BLOCK=128)
        self.load(USERS).scale[self.grid](self.x, self.y, 2000, BLOCK=128)
        self.assertEqual(hooks.writer.skipped, [])
        (kernel,) = json.loads((self.directory / "workload.json").read_text())["kernels"]
        made = json.loads((self.directory / "kernels/0.recipe.json").read_text())
        self.assertEqual([one["config"] for one in kernel["binaries"]], [made["own"]])
        self.assertEqual(compile_config(str(self.directory / made["module"]), {}).name, "scale")

    def test_the_server_answers_every_job(self):
        self.inductor_recipe(self.generated())
        job = {"module": self.saved(self.launches[0]), "output": str(self.directory / "out.bin")}
        jobs = [job | {"id": size, "config": {"XBLOCK": size, "num_warps": 2}} for size in (3, 512)]
        jobs.insert(0, {"module": job["module"]})
        lines = subprocess.check_output(
            [sys.executable, "-B", PYTHON / "compile_server.py"],
            input="".join(f"{json.dumps(one)}\n" for one in jobs),
            text=True,
        )
        answers = {one["id"]: one for one in map(json.loads, lines.splitlines())}
        self.assertIn("power of 2", answers[3]["failure"])
        self.assertEqual(answers[512], {"id": 512, "threads": 64, "shared": 0})
        self.assertEqual(Path(job["output"]).read_bytes()[:4], b"\x7fELF")


if __name__ == "__main__":
    os.environ.setdefault("TORCHINDUCTOR_AUTOTUNE_LOCAL_CACHE", "0")
    unittest.main()
