"""Recipes, and the compiler that works from them."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from compile_server import compile_config
from kernelscope_export.hooks import Hooks
from kernelscope_export.kernel_module import module_text
from kernelscope_export.launch import Launch, Unsupported
from kernelscope_export.settings import Settings
from kernelscope_export.writer import Writer
from without_a_device import PYTHON, USERS, WithoutADevice


def instructions(kernel):
    return [line for line in kernel.asm["ptx"].splitlines() if re.match(r"\s+[a-z@]", line)]


class Recipes(WithoutADevice):
    def saved(self, launch):
        path = self.directory / "saved.py"
        path.write_text(module_text(launch.kernel))
        return str(path)

    def test_a_saved_kernel_compiles_to_what_the_program_would_run(self):
        scale = self.load(USERS).scale
        scale[(16,)](self.x, self.y, 2000, BLOCK=128)
        path = self.saved(self.launches[0])
        scale[(4,)](self.x, self.y, 2000, BLOCK=512, num_warps=2)
        compiled = compile_config(path, {"BLOCK": 512, "num_warps": 2})
        self.assertEqual(instructions(compiled), instructions(self.launches[1].kernel))
        self.assertNotEqual(instructions(compiled), instructions(self.launches[0].kernel))

    def test_so_does_one_of_inductors(self):
        import triton

        tuner = self.pointwise()
        self.run_compiled(tuner)
        compiled = compile_config(self.saved(self.launches[0]), {"XBLOCK": 1024, "num_warps": 2})
        own = tuner._precompile_config(triton.Config({"XBLOCK": 1024}, num_warps=2, num_stages=1))
        self.assertEqual(instructions(compiled), instructions(own.kernel))

    def test_a_callers_own_block_sizes_stay(self):
        self.assertEqual(
            self.users_recipe(self.load(USERS).scale, BLOCK=128)["tiles"], [{"blocks": {}, "grid": [16, 1, 1]}]
        )

    def test_warps_that_a_kernel_reads_stay(self):
        scale = self.load(USERS.replace("BLOCK_OF_PAGE", "num_warps")).scale
        self.assertEqual(self.users_recipe(scale, BLOCK=128, num_warps=2)["tiles"][0]["blocks"], {"num_warps": 2})

    def test_an_autotuners_block_sizes_are_those_that_it_lists(self):
        tiles = [{"blocks": {"BLOCK": 64}, "grid": [32, 1, 1]}, {"blocks": {"BLOCK": 512}, "grid": [4, 1, 1]}]
        self.assertEqual(self.users_recipe(self.autotuned(64, 512))["tiles"], tiles)
        self.assertEqual(self.users_recipe(self.autotuned(64, 512), derives_constants=True)["tiles"], tiles[:1])
        with self.assertRaisesRegex(Unsupported, "pre_hook"):
            self.users_recipe(self.autotuned(64, 128, pre_hook=len))

    def test_inductors_block_sizes_go_up_to_its_hint(self):
        self.assertEqual(
            self.inductor_recipe(self.pointwise())["tiles"][-1], {"blocks": {"XBLOCK": 2048}, "grid": [1, 1, 1]}
        )

    def test_a_split_reduction_keeps_its_split_and_varies_its_stages(self):
        tiles = self.inductor_recipe(self.split(4))["tiles"]
        pairs = {(one["blocks"]["XBLOCK"], one["blocks"]["NUM_STAGES"]) for one in tiles}
        # A fourth stage is past the limit of PyTorch 2.16.
        self.assertEqual(pairs - {(1, 4)}, {(1, 1), (1, 2), (1, 3), (2, 1), (2, 2), (4, 1)})
        self.assertEqual({one["grid"][0] for one in tiles}, {500})

    def test_a_users_autotuned_kernel_in_a_graph_has_its_grid(self):
        self.assertEqual(self.inductor_recipe(self.users_in_a_graph())["tiles"], [{"blocks": {}, "grid": [16, 1, 1]}])

    def test_nothing_is_searched_that_could_not_be_applied(self):
        with self.assertRaisesRegex(Unsupported, "deterministic"):
            self.inductor_recipe(self.pointwise(more='"deterministic": True'))
        with mock.patch("torch.__version__", "2.13.0"), self.assertRaisesRegex(Unsupported, "this is torch 2.13.0"):
            self.inductor_recipe(self.pointwise())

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
        # The program is ended without notice, so the order of its launches is written as it runs.
        deadline = time.monotonic() + 60
        while hooks.writer.is_write_due and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(json.loads((self.directory / "workload.json").read_text())["order"], ["scale"])

    def test_the_server_answers_every_job(self):
        self.inductor_recipe(self.pointwise())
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
        self.assertEqual(answers[512], {"id": 512, "threads": 64, "shared": 0, "scratch": 0, "tensor_maps": []})
        self.assertEqual(Path(job["output"]).read_bytes()[:4], b"\x7fELF")
