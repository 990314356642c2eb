"""What a race needs to know of a matrix product, and of a convolution."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Any

from . import winners
from .settings import Json
from .template_space import NAMES, TemplateSpace


def _layout_of(tensor: Any) -> Any:
    from torch._inductor import ir

    return ir.FixedLayout(tensor.device, tensor.dtype, list(tensor.shape), list(tensor.stride()))


def _node_like(tensor: Any) -> Any:
    from torch._inductor import ir
    from torch._inductor.virtualized import V

    name = f"operand{len(V.graph.graph_inputs)}"
    V.graph.graph_inputs[name] = ir.TensorBox.create(ir.InputBuffer(name=name, layout=_layout_of(tensor)))
    return ir.ExternKernel.realize_input(V.graph.graph_inputs[name])


def _space_of(batch: int, sizes: tuple[int, int, int], result: Any) -> TemplateSpace:
    import torch

    device = torch.cuda.get_device_properties()
    shared_bytes = device.shared_memory_per_block_optin
    return TemplateSpace(batch, sizes, result.element_size(), device.multi_processor_count, shared_bytes)


class Matrices:
    library, category = "cuBLAS", "gemm"
    columns_axis = -1  # Of the result.

    def __init__(self, product: Json, operands: list[Any], result: Any) -> None:
        from torch._inductor.kernel_inputs import MMKernelInputs

        left, right = operands[-2:]
        self.space = _space_of(math.prod(left.shape[:-2]), (left.shape[-2], right.shape[-1], left.shape[-1]), result)
        self.flops = 2 * math.prod(result.shape) * left.shape[-1]
        inputs = MMKernelInputs(list(map(_node_like, operands)), scalars={"alpha": 1, "beta": 1} | product["scalars"])
        templates = winners.listed_templates(product["operator"], inputs)
        self.listed = [{name: one.params.to_kwargs()[name] for name in NAMES} for one in templates]
        self.template_with = functools.partial(winners.template_with, templates[0])


class Convolution:
    """Its template multiplies pixels by channels, once for each place in the window."""

    library, category = "cuDNN", "convolution"
    columns_axis = 1

    def __init__(self, product: Json, operands: list[Any], result: Any) -> None:
        from torch._inductor.virtualized import V

        columns, depth, *window = operands[1].shape
        sizes = math.prod(result.shape) // columns, columns, depth
        self.space = _space_of(1, sizes, result)
        if window != [1, 1]:  # PyTorch 2.16 notes that Triton miscompiles the loop over a window with eight warps.
            self.space = dataclasses.replace(self.space, most_warps=4)
        self.flops = 2 * math.prod(sizes) * math.prod(window)
        configs = V.choices.get_conv_configs("cuda")(*sizes, dtype_size=result.element_size())
        listed = (
            one.kwargs | {"num_stages": one.num_stages, "num_warps": min(one.num_warps, self.space.most_warps)}
            for one in configs
        )
        self.listed = [{name: one[name] for name in NAMES} for one in listed if self.space.fits(one)]
        nodes, steps = list(map(_node_like, operands)), winners.convolution_steps(product["scalars"])
        self.template_with = functools.partial(winners.convolution_with, nodes, _layout_of(result), steps or [])


def kind_of(product: Json, operands: list[Any], result: Any) -> Matrices | Convolution:
    kind = Convolution if product["operator"] == winners.CONVOLUTION else Matrices
    return kind(product, operands, result)
