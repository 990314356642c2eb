"""Kernels that move their tiles through TMA descriptors."""

import json
import re
import subprocess
import sys

from compile_server import compile_config
from kernelscope_export.capture import accessed
from kernelscope_export.kernel_module import module_text
from kernelscope_export.launch import Unsupported
from kernelscope_export.owners import AutotunerOwner
from kernelscope_export.recipe import recipe
from without_a_device import PYTHON, WithoutADevice

KERNELS = """
import triton, triton.language as tl

@triton.jit
def doubled(source, target, BLOCK: tl.constexpr):
    at = [tl.program_id(0) * BLOCK, 0]
    target.store(at, source.load(at) * 2)

@triton.jit
def described_inside(x, y, n, BLOCK: tl.constexpr):
    source = tl.make_tensor_descriptor(x, [n // 40, 40], [40, 1], [BLOCK, 8])
    target = tl.make_tensor_descriptor(y, [n // 40, 40], [40, 1], [BLOCK, 8])
    target.store([0, 0], source.load([0, 0]))
"""
FLOAT32, SWIZZLE_128_BYTES = 7, 3  # From cuda.h.


def size_blocks(named):
    named["source"].block_shape = named["target"].block_shape = [named["BLOCK"], 32]


class Descriptors(WithoutADevice):
    def launched(self, hook=size_blocks):
        import torch
        import triton
        from triton.tools.tensor_descriptor import TensorDescriptor

        configs = [triton.Config({"BLOCK": size}, pre_hook=hook) for size in (16, 64)]
        tuner = triton.autotune(configs, [])(self.load(KERNELS).doubled)
        self.data = torch.ones(128, 48)
        pair = [TensorDescriptor.from_tensor(one[:, :32], [1, 4]) for one in (self.data, torch.ones(128, 48))]
        keywords = {"grid": lambda meta: (128 // meta["BLOCK"],), "warmup": False}
        tuner.run(*pair, **keywords)
        return AutotunerOwner(tuner, tuple(pair), keywords), self.launches[-1]

    def test_the_arguments_are_those_of_the_binary(self):
        launch = self.launched()[1]
        arguments = launch.arguments()
        entry = re.search(r"\.entry doubled\((.*?)\)", launch.kernel.asm["ptx"], re.S)[1]
        sizes = [128 if "[128]" in one else int(re.search(r"\.[ub](\d+)", one)[1]) // 8 for one in entry.split(",")]
        self.assertEqual([128 if one.descriptor else int(one.type[1:]) // 8 for one in arguments] + [8, 8], sizes)
        layout = {"box": [16, 32], "element_type": FLOAT32, "swizzle": SWIZZLE_128_BYTES}
        view = {"shape": [128, 32], "strides": [48, 1], "nan_padding": False}
        self.assertEqual(arguments[0].descriptor, view | {"tensor_map": layout})
        self.assertEqual([one.value for one in arguments[1:5]], [128, 32, 48, 1])
        self.assertEqual(accessed(launch), ({"source"}, {"target"}, True))

    def test_another_config_gets_the_blocks_that_its_hook_gives(self):
        owner, launch = self.launched()
        tiles = recipe(owner, launch, False)["tiles"]
        self.assertEqual([one["descriptors"]["target"] for one in tiles], [[16, 32], [64, 32]])
        self.assertEqual(launch.values[0].block_shape, [16, 32])
        path = self.directory / "saved.py"
        path.write_text(module_text(launch.kernel, tiles))
        compiled = compile_config(str(path), {"BLOCK": 64, "num_warps": 2})
        self.assertEqual([list(one["block_size"]) for one in compiled.metadata.tensordesc_meta], [[64, 32]] * 2)

    def test_a_hook_that_writes_is_not_run_on_the_programs_data(self):
        def add_one(named):
            size_blocks(named)
            named["source"].base.add_(1)

        owner, launch = self.launched(add_one)
        before = self.data.clone()
        self.assertRaisesRegex(Unsupported, "pre_hook", recipe, owner, launch, False)
        self.assertTrue(self.data.equal(before))

    def test_one_made_on_the_gpu_needs_scratch_memory_for_each_block(self):
        self.load(KERNELS).described_inside[(1,)](self.x, self.y, 2000, BLOCK=16)
        self.assertEqual(accessed(self.launches[0]), ({"x"}, {"y"}, True))
        path = self.directory / "saved.py"
        path.write_text(module_text(self.launches[0].kernel))
        job = {"id": 0, "module": str(path), "config": {"num_warps": 2}, "output": str(self.directory / "out.bin")}
        answer = subprocess.check_output(
            [sys.executable, "-B", PYTHON / "compile_server.py"], input=b"%s\n" % json.dumps(job).encode()
        )
        self.assertEqual(json.loads(answer)["scratch"], 2 * 128)
