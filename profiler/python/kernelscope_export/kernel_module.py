"""A compiled kernel as a Python module from which another process can compile it with other configs."""

from __future__ import annotations

import inspect
import os
from collections.abc import Sequence
from typing import Any

from .launch import Unsupported
from .settings import Json
from .winners import is_users_function, reachable

_OPTIONS = (
    *("num_warps", "num_stages", "num_ctas", "maxnreg", "ptx_options", "debug", "sanitize_overflow", "launch_pdl"),
    *("enable_fp_fusion", "enable_reflect_ftz", "default_dot_input_precision", "max_num_imprecise_acc_default"),
)


def _expression(value: Any) -> str:
    kind = type(value).__name__
    if value is None or type(value) in (bool, int, str):
        return repr(value)
    if type(value) is float:
        return f"float('{value}')"
    if type(value) in (tuple, list):
        return f"{kind}([{', '.join(map(_expression, value))}])"
    if type(value) is dict:
        return "{" + ", ".join(f"{_expression(key)}: {_expression(item)}" for key, item in value.items()) + "}"
    if kind == "constexpr":
        return f"_tl.constexpr({_expression(value.value)})"
    if kind == "dtype" and type(value).__module__.startswith("triton."):
        return f"_tl.dtype({value.name!r})"
    if inspect.ismodule(value):
        return f"_import({value.__name__!r})"
    if str(getattr(value, "__module__", "")).startswith("triton.") and hasattr(value, "__name__"):
        return f"_import({value.__module__!r}).{value.__name__}"
    raise Unsupported(f"it depends on a {kind}, which cannot be saved with its source")


def _definition(function: Any) -> str:
    return f"@_import('triton').jit(noinline={bool(function.noinline)})\n{function.src}"


def module_text(kernel: Any, tiles: Sequence[Json] = ()) -> str:
    """`kernel` is Triton's CompiledKernel, and `tiles` are those of its recipe."""
    source, metadata = kernel.src, kernel.metadata
    names = reachable(source.fn)
    functions = {name: value for name, value in names.items() if is_users_function(value)}
    options = {name: getattr(metadata, name) for name in _OPTIONS if hasattr(metadata, name)}
    facts = {
        "SIGNATURE": dict(source.signature),
        "DESCRIPTORS": [(tile["blocks"], tile["descriptors"]) for tile in tiles if "descriptors" in tile],
        "CONSTANTS": dict(source.constants),
        "ATTRIBUTES": dict(source.attrs),
        "OPTIONS": options | {"extern_libs": dict(getattr(metadata, "extern_libs", None) or ())},
        "TARGET": (metadata.target.backend, metadata.target.arch, metadata.target.warp_size),
        "ENVIRONMENT": {name: value for name, value in os.environ.items() if name.startswith("TRITON_")},
    }
    lines = ["from importlib import import_module as _import", "_tl = _import('triton.language')"]
    lines += [f"{name} = {_expression(value)}" for name, value in names.items() if name not in functions]
    defined = [*{id(one): one for one in functions.values()}.values(), source.fn]
    if len({one.fn.__name__ for one in defined}) < len(defined):
        raise Unsupported("two of the functions that it calls have one name")
    lines += map(_definition, defined)
    lines += [f"{name} = {value.fn.__name__}" for name, value in functions.items() if name != value.fn.__name__]
    lines += [f"_KERNEL = {source.fn.fn.__name__}", *(f"_{name} = {_expression(one)}" for name, one in facts.items())]
    return "\n\n".join(lines) + "\n"
