"""The matrix products that a program's compiled graphs leave to cuBLAS, each with a copy of its real operands."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from . import winners
from .data_files import DataFiles
from .history import span
from .launch import Launch
from .settings import Json

_MOST_PRODUCTS = 64  # With more, sizes change from step to step.
_TYPES = {"torch.float16": "fp16", "torch.bfloat16": "bf16", "torch.float32": "fp32"}


def _name(operator: str, left: Any, right: Any) -> str:
    """As "mm 4096x768x3072 bf16 NT": M, K and N, and which of the two are transposed."""
    sizes = "x".join(map(str, (*left.shape, right.shape[-1])))
    forms = "".join("N" if one.stride(-1) == 1 else "T" for one in (left, right))
    return f"{operator} {sizes} {_TYPES[str(left.dtype)]} {forms}"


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
        name = _name(operator, left, right)
        if name not in self.found:
            needed = sum(span(one) * one.element_size() for one in operands)
            is_full = len(self.found) >= _MOST_PRODUCTS or self.data.saved_bytes + needed > self.most_bytes
            if is_full or torch.cuda.is_current_stream_capturing() or winners.obstacle():
                return
            forms = [(one.shape, one.stride()) for one in (left, right)]
            self.found[name] = {
                "name": name,
                "operator": operator,
                "match": winners.product_match(operator, left.dtype, forms, left.device.index),
                "precision": torch.backends.cuda.matmul.fp32_precision,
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

        It saves two where the kernel overwrites that result, since nothing else then needs it.
        """
        arguments = {one.name: one for one in launch.arguments()}
        is_pointwise = launch.kernel.name.startswith("triton_poi_") and "ynumel" not in arguments
        for name, argument in arguments.items():
            if not argument.is_tensor or argument.value.data_ptr() not in self.unread:
                continue
            product, elements = self.unread.pop(argument.value.data_ptr())
            if is_pointwise and name in read and arguments["xnumel"].value == elements:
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
