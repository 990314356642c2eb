"""The products and convolutions that a program's compiled graphs leave to a library, with their real operands."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from . import winners
from .data_files import DataFiles
from .history import span
from .launch import Launch
from .settings import Json

_MOST_PRODUCTS = 64  # With more, sizes change from step to step.
_TYPES = {"torch.float16": "fp16", "torch.bfloat16": "bf16", "torch.float32": "fp32"}
# On an H200, a template with a GELU fused into it took longer than the two did apart.
_COSTLY_MATHS = re.compile(r"\b(erf|erfc|exp|exp2|expm1|log|log2|log1p|tanh|sigmoid|sin|cos|pow)\(")


def _name(operator: str, left: Any, right: Any) -> str:
    """As "mm 4096x768x3072 bf16 NT": M, K and N, and which of the two are transposed."""
    sizes = "x".join(map(str, (*left.shape, right.shape[-1])))
    forms = "".join("N" if one.stride(-1) == 1 else "T" for one in (left, right))
    return f"{operator} {sizes} {_TYPES[str(left.dtype)]} {forms}"


def _convolution_name(image: Any, weights: Any, steps: list[int]) -> str:
    """As "convolution 8x3x224x224 by 48x3x4x4 bf16 NHWC, stride 4x4, padding 0x0"."""
    first, second, stride, padding = (
        "x".join(map(str, one)) for one in (image.shape, weights.shape, steps[:2], steps[2:])
    )
    form = "NCHW" if image.stride(-1) == 1 else "NHWC"
    return f"convolution {first} by {second} {_TYPES[str(image.dtype)]} {form}, stride {stride}, padding {padding}"


class Products:
    def __init__(self, directory: Path, most_bytes: int) -> None:
        self.directory, self.most_bytes = directory, most_bytes
        self.data = DataFiles(directory)
        self.found: dict[str, Json] = {}  # By name.
        self.unread: dict[int, tuple[Json, int]] = {}  # By its address, a result's product and its elements.

    def note(self, operator: str, operands: tuple[Any, ...], keywords: Json) -> None:
        """Just before each call."""
        import torch

        for operand in operands:
            self.unread.pop(operand.data_ptr(), None)
        left, right = operands[-2:]
        if not left.is_cuda or str(left.dtype) not in _TYPES or not left.numel() or not right.numel():
            return
        if operator != winners.CONVOLUTION:
            name, facts = _name(operator, left, right), []
        elif len(operands) == 2 and left.element_size() == 2 and (steps := winners.convolution_steps(keywords)):
            name, facts = _convolution_name(left, right, steps), [steps]
        else:
            return
        if name not in self.found:
            needed = sum(span(one) * one.element_size() for one in operands)
            is_full = len(self.found) >= _MOST_PRODUCTS or self.data.saved_bytes + needed > self.most_bytes
            if is_full or torch.cuda.is_current_stream_capturing() or winners.obstacle():
                return
            forms = [(one.shape, one.stride()) for one in (left, right)]
            self.found[name] = {
                "name": name,
                "operator": operator,
                "match": winners.product_match(operator, left.dtype, forms, left.device.index, *facts),
                "precision": torch.backends.cuda.matmul.fp32_precision,
                "cudnn_benchmark": torch.backends.cudnn.benchmark,
                "scalars": {key: value for key, value in keywords.items() if key != "out"},
                "operands": list(map(self.saved, operands)),
                "calls": 0,
                "fusable_bytes": 0,
            }
        self.found[name]["calls"] += 1
        if "out" in keywords:
            self.unread[keywords["out"].data_ptr()] = self.found[name], keywords["out"].numel()

    def note_launch(self, launch: Launch, read: set[str], written: set[str]) -> None:
        """Inductor fuses a pointwise kernel into the template whose result it reads, and that saves a pass over it.

        It saves two where the kernel overwrites that result, since nothing else then needs it. A kernel that is slow
        for its maths has no such time to save.
        """
        arguments = {one.name: one for one in launch.arguments()}
        is_pointwise = launch.kernel.name.startswith("triton_poi_") and "ynumel" not in arguments
        for name, argument in arguments.items():
            if not argument.is_tensor or argument.value.data_ptr() not in self.unread:
                continue
            product, elements = self.unread.pop(argument.value.data_ptr())
            is_one_pass = is_pointwise and name in read and arguments["xnumel"].value == elements
            if is_one_pass and not _COSTLY_MATHS.search(launch.kernel.src.fn.src):
                product["fusable_bytes"] += (1 + (name in written)) * elements * argument.value.element_size()

    def saved(self, tensor: Any) -> Json:
        import torch

        memory = tensor.detach().as_strided((span(tensor),), (1,)).view(torch.uint8)
        return {
            "file": self.data.save(memory),
            "type": str(tensor.dtype).removeprefix("torch."),
            "shape": list(tensor.shape),
            "strides": list(tensor.stride()),
        }

    def write(self) -> None:
        (self.directory / "products.json").write_text(json.dumps(list(self.found.values())), encoding="utf-8")
