"""A winner is invisible to the program, but for its speed."""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import kernelscope_export
from kernelscope_export import winners
from without_a_device import PYTHON, USERS, WithoutADevice

FORMATS = Path(__file__).resolve().parents[1] / "data/formats"


class WithWinners(WithoutADevice):
    def setUp(self):
        super().setUp()
        self.said = self.enterContext(contextlib.redirect_stderr(io.StringIO()))
        winners._say.cache_clear()
        self.addCleanup(winners._tuned.clear)
        self.addCleanup(winners._untuned.clear)

    def hook(self):
        for name, patch in winners.PATCHES.items():
            patch(sys.modules[name])

    def apply(self, made, **changes):
        winners.WINNERS.append(json.loads(json.dumps({"match": made["match"], "config": made["own"] | changes})))
        self.hook()


class UnderAnAutotuner(WithWinners):
    def test_the_program_reads_the_config_that_ran(self):
        self.apply(self.users_recipe(self.autotuned(64, 128, 256)), BLOCK=256, num_warps=8)
        for sizes in ((64, 128, 256), (256, 64, 128)):
            tuner = self.autotuned(*sizes)
            del self.launches[:]
            self.assertEqual(self.call(tuner), (8, 8))
            self.assertEqual((tuner.best_config.kwargs, tuner.best_config.num_warps), ({"BLOCK": 256}, 8))
            self.assertEqual({one.grid[0] for one in self.launches}, {8})
            self.assertEqual([one.kwargs["BLOCK"] for one in tuner.configs], list(sizes))
            self.assertIsInstance(tuner.configs_timings, dict)

    def test_another_key_is_tuned_as_before(self):
        self.apply(self.users_recipe(self.autotuned(64, 256)), BLOCK=256, num_warps=8)
        tuner = self.autotuned(64, 256)
        self.assertEqual([self.call(tuner, n) for n in (1024, 2000, 1024)], [(16, 4), (8, 8), (16, 4)])
        self.assertEqual(self.call(tuner, x=self.x.half()), (32, 4))

    def test_a_block_size_that_the_program_no_longer_lists_is_not_used(self):
        self.apply(self.users_recipe(self.autotuned(64, 256)), BLOCK=256, num_warps=8)
        self.assertEqual(self.call(self.autotuned(64, 128)), (32, 4))
        self.assertIn("scale runs as before", self.said.getvalue())

    def test_where_a_winner_does_not_fit_the_listed_warps_run(self):
        self.apply(self.users_recipe(self.autotuned(64, 256)), BLOCK=256, num_warps=8)
        tuner = self.autotuned(64, 256)
        self.call(tuner)
        self.assertEqual(self.call(tuner, BLOCK_OF_PAGE=8), (8, 8))
        self.fits = lambda kernel: kernel.metadata.num_warps < 8
        self.assertEqual(self.call(tuner, BLOCK_OF_PAGE=32), (8, 4))


class CalledDirectly(WithWinners):
    def test_a_winner_holds_only_for_what_it_was_checked_on(self):
        self.apply(self.users_recipe(self.load(USERS).scale, BLOCK=128), num_warps=8)
        moved = self.load("\n\n" + USERS).scale
        self.assertEqual(self.call(moved, BLOCK=128), (16, 8))
        self.assertEqual(self.call(moved, 4000, BLOCK=128), (32, 8))  # Triton would use the same binary too.
        self.assertEqual(self.call(moved, x=self.x.half(), BLOCK=128), (16, 4))
        self.assertEqual(self.call(moved, BLOCK=128, BLOCK_OF_PAGE=32), (16, 4))
        self.assertEqual(self.call(moved, BLOCK=128, num_warps=2), (16, 2))
        for edited in (USERS.replace("(3)", "(4)"), USERS.replace("value * FACTOR", "value + FACTOR")):
            self.assertEqual(self.call(self.load(edited).scale, BLOCK=128), (16, 4))
        winners.machine.cache_clear()
        with mock.patch("torch.cuda.get_device_name", return_value="Another GPU"):
            self.assertEqual(self.call(self.load(USERS).scale, BLOCK=128), (16, 4))

    def test_a_helper_in_another_module_is_part_of_the_source(self):
        self.apply(self.users_recipe(self.through_a_module(), BLOCK=128), num_warps=8)
        self.assertEqual(self.call(self.through_a_module(), BLOCK=128), (16, 8))
        for edited in (USERS.replace("(3)", "(4)"), USERS.replace("value * FACTOR", "value + FACTOR")):
            self.assertEqual(self.call(self.through_a_module(edited), BLOCK=128), (16, 4))

    def test_the_callers_block_size_is_never_changed(self):
        self.apply(self.users_recipe(self.load(USERS).scale, BLOCK=128), BLOCK=1024, num_warps=8)
        self.assertEqual(self.call(self.load(USERS).scale, BLOCK=128), (16, 4))


class UnderInductor(WithWinners):
    def test_a_kernel_gets_its_winner_under_any_number(self):
        self.apply(self.inductor_recipe(self.pointwise()), XBLOCK=1024, num_warps=2)
        for name in ("triton_poi_fused_7", "triton_poi_fused_0"):
            tuner = self.pointwise(name)
            self.assertEqual([self.run_compiled(tuner) for _ in range(3)], [(2, 2)] * 3)

    def test_a_dynamic_kernel_has_one_config_at_all_sizes_as_inductor_would_choose(self):
        self.apply(self.inductor_recipe(self.pointwise(sizes="pass")), XBLOCK=1024, num_warps=2)
        tuner = self.pointwise(sizes="pass")
        self.assertEqual([self.run_compiled(tuner, n) for n in (1000, 2000, 5000)], [(1, 2), (2, 2), (5, 2)])

    def test_a_reduction_always_fills_the_workspace_that_was_allocated(self):
        self.apply(self.inductor_recipe(self.split(16)), XBLOCK=4, num_warps=16)
        self.assertEqual(self.run_compiled(self.split(16)), (125, 16))
        blocks, warps = self.run_compiled(self.split(32))
        self.assertEqual(blocks, 63)  # 2,000 rows in parts of 32.
        self.assertNotEqual(warps, 16)

    def test_a_users_autotuned_kernel_in_a_graph_gets_its_grid(self):
        self.apply(self.inductor_recipe(self.users_in_a_graph()), BLOCK=256, num_warps=8)
        self.assertEqual(self.run_compiled(self.users_in_a_graph()), (8, 8))
        winners.WINNERS[0]["config"]["BLOCK"] = 512
        self.assertEqual(self.run_compiled(self.users_in_a_graph()), (16, 1))

    def test_a_block_past_inductors_limit_is_not_used(self):
        made = self.inductor_recipe(self.pointwise())
        own = self.last()
        self.apply(made, XBLOCK=8192)
        self.assertEqual(self.run_compiled(self.pointwise()), own)

    def test_the_winner_stays_out_of_inductors_caches(self):
        import torch

        made = self.inductor_recipe(self.pointwise())
        own = self.last()
        self.apply(made, XBLOCK=1024, num_warps=2)
        tuner = self.pointwise()
        with torch._guards.tracing(torch._guards.TracingContext(None)):
            self.assertEqual(self.run_compiled(tuner), own)
        self.assertEqual(self.run_compiled(tuner), (2, 2))
        tuner.precompile()  # As for another graph that has the same kernel.
        self.assertEqual(self.run_compiled(tuner), (2, 2))
        tuner.prepare_for_pickle()
        stored = tuner.__getstate__()
        self.assertNotIn("run", stored)
        self.assertEqual([winners.config_values(one.config) for one in stored["compile_results"]], [made["own"]])


class Everywhere(WithWinners):
    def three_kinds(self):
        """Applies a winner of 16 warps to each kind of kernel. Returns what makes them anew, and what launches them."""
        makers = (lambda: self.load(USERS).scale, lambda: self.autotuned(64, 256), self.pointwise)
        recipes = (
            self.users_recipe(makers[0](), BLOCK=128),
            self.users_recipe(makers[1]()),
            self.inductor_recipe(makers[2]()),
        )
        winners.WINNERS.extend({"match": one["match"], "config": one["own"] | {"num_warps": 16}} for one in recipes)
        self.hook()

        def launch(direct, autotuned, compiled):
            launches = (self.call(direct, BLOCK=128), self.call(autotuned), self.run_compiled(compiled))
            return [warps == 16 for _, warps in launches]

        return lambda: [make() for make in makers], launch

    def test_later_launches_run_none_of_our_code(self):
        make, launch = self.three_kinds()
        kernels, files = make(), set()
        launch(*kernels)
        sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
        try:
            tuned = launch(*kernels)
        finally:
            sys.setprofile(None)
        self.assertEqual(tuned, [True] * 3)
        self.assertIn(sys.modules["triton.runtime.jit"].__file__, files)
        self.assertNotIn(winners.__file__, files)

    def test_deterministic_mode_gets_no_winner(self):
        import torch

        make, launch = self.three_kinds()
        with mock.patch.object(torch, "are_deterministic_algorithms_enabled", return_value=True):
            self.assertEqual(launch(*make()), [False] * 3)
        self.assertIn("deterministic", self.said.getvalue())
        self.assertNotEqual(self.run_compiled(self.pointwise(more='"deterministic": True'))[1], 16)

    def test_another_pytorch_gets_no_winner(self):
        make, launch = self.three_kinds()
        for version in ("2.11.99", "2.13.0", "2.16.0a0+git1234"):
            with mock.patch("torch.__version__", version):
                self.assertEqual(launch(*make()), [False] * 3)
        self.assertIn("checked with torch 2.11 and 2.16, and this is torch 2.13.0", self.said.getvalue())

    def test_an_unchecked_triton_is_not_even_hooked(self):
        import triton

        before = triton.JITFunction._pack_args
        with mock.patch("triton.__version__", "3.7.1"):
            self.hook()
        self.assertIs(triton.JITFunction._pack_args, before)
        self.assertIn("this is triton 3.7.1", self.said.getvalue())

    def test_the_hooks_reach_a_program_and_leave_a_compiled_graph_right(self):
        program = """if True:
            import torch, triton
            from torch._inductor.runtime.triton_heuristics import CachingAutotuner
            for hooked in (triton.JITFunction._pack_args, triton.runtime.Autotuner.prune_configs, CachingAutotuner.run):
                assert hooked.__globals__["WINNERS"][0]["kernel"] == "scale", hooked
            assert torch.compile(lambda x: (x * 2).sum())(torch.ones(4)) == 8"""
        variables = {
            "KERNELSCOPE_APPLY": str(FORMATS / "optimize_v2/kernelscope_winners.py"),
            "KERNELSCOPE_TRITON_MARK": str(self.directory / "mark"),
            "PYTHONPATH": f"{PYTHON}/startup",
        }
        subprocess.run([sys.executable, "-c", program], env=os.environ | variables, check=True)
        self.assertTrue((self.directory / "mark").exists())


class Stored(WithWinners):
    """Each fixture has what its release matched these kernels on, under both pinned versions. All have 16 warps."""

    def apply_stored(self, version):
        with mock.patch.object(kernelscope_export, "after_import"):
            kernelscope_export._apply(FORMATS / f"optimize_v{version}/kernelscope_winners.py")
        self.hook()

    def test_those_of_version_1_that_are_safe_are_used(self):
        self.apply_stored(1)
        self.assertEqual(self.call(self.load(USERS).scale, BLOCK=128), (16, 16))
        tuner = self.autotuned(64, 256)
        self.assertEqual(self.call(tuner, BLOCK_OF_PAGE=2), (8, 16))
        self.assertEqual(tuner.best_config.kwargs, {"BLOCK": 256})
        self.assertEqual(self.run_compiled(self.pointwise()), (2, 16))
        self.assertEqual(self.run_compiled(self.split(16)), (125, 16))

    def test_the_others_of_version_1_are_left_out(self):
        self.apply_stored(1)
        self.assertEqual(self.call(self.load(USERS).scale, BLOCK=512), (4, 4))  # Its winner has BLOCK=1024.
        self.assertEqual(self.call(self.autotuned(64, 256), BLOCK_OF_PAGE=4), (32, 4))  # So has this one's.
        self.assertEqual(self.call(self.through_a_module(), BLOCK=128), (16, 4))
        self.assertEqual(self.run_compiled(self.split(32))[0], 63)
        self.assertIn("split runs as before", self.said.getvalue())

    def test_those_of_version_2_are_used(self):
        self.apply_stored(2)
        self.assertEqual(self.call(self.load(USERS).scale, BLOCK=128), (16, 16))
        self.assertEqual(self.call(self.through_a_module(), BLOCK=128), (16, 16))
        self.assertEqual(self.call(self.autotuned(64, 256), BLOCK_OF_PAGE=2), (8, 16))
        self.assertEqual(self.run_compiled(self.pointwise()), (2, 16))
        self.assertEqual(self.run_compiled(self.split(16)), (125, 16))
