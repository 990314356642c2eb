"""Runs Triton kernels with the configs that `kernelscope optimize` found. Import it before the kernels first run.

A config is used only for the source, argument layout, GPU and Triton that it was checked on. Every other launch runs
as it did before. This file needs PyTorch and Triton, and nothing of Kernelscope.
"""

from __future__ import annotations

import ast
import atexit
import functools
import hashlib
import importlib
import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

Json = dict[str, Any]
WINNERS: list[Json] = json.loads(r'''[]''')  # fmt: skip
OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")
# Kernelscope sets it where it loads this file itself, or wants the program untuned.
SWITCH = "KERNELSCOPE_APPLY"


def reachable(function: Any) -> dict[str, Any]:
    """The global names that a kernel, and the functions that it calls, refer to."""
    found: dict[str, Any] = {}
    pending = [function]
    for one in pending:
        scope = one.fn.__globals__ | inspect.getclosurevars(one.fn).nonlocals
        local = {*one.fn.__code__.co_varnames, *one.fn.__code__.co_cellvars}
        for name in sorted({node.id for node in ast.walk(ast.parse(one.src)) if isinstance(node, ast.Name)} - local):
            if name in scope and found.setdefault(name, scope[name]) is not scope[name]:
                raise ValueError(f"{name} means two things to the functions that it calls")
            if is_users_function(scope.get(name)) and not any(scope[name] is seen for seen in pending):
                pending.append(scope[name])
    return found


def is_users_function(value: Any) -> bool:
    return hasattr(value, "arg_names") and hasattr(value, "src") and not value.fn.__module__.startswith("triton.")


def source_of(function: Any) -> str:
    """A digest that leaves out the kernel's name, which Inductor numbers anew after an edit elsewhere."""
    parts = [function.src.replace(function.fn.__name__, "", 1)]
    for name, value in reachable(function).items():
        named = value.src if is_users_function(value) else getattr(value, "__name__", None)
        parts.append(f"{name}={named or value!r}")
    return _digest(parts)


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


@functools.cache
def machine(device: int) -> str:
    import torch
    import triton

    return f"{torch.cuda.get_device_name(device)}, Triton {triton.__version__}"


def integers(values: Iterable[Any]) -> list[int]:
    return [value for value in values if isinstance(value, int)]


def inductor_function(tuner: Any) -> Any:
    if tuner.fn.fn is None:  # It was compiled in a worker process, and came back without its function.
        tuner.fn = tuner._reload_kernel().fn
    return tuner.fn


def inductor_match(tuner: Any, arguments: tuple[Any, ...]) -> Json:
    """Its sizes and strides are in its source or among its integers."""
    meta = tuner.triton_meta
    return {
        "source": source_of(inductor_function(tuner)),
        "machine": machine(meta["device"]),
        "layout": _digest((meta["signature"], meta["constants"], meta["configs"], integers(arguments))),
    }


def _tensors(values: Iterable[Any]) -> tuple[Any, ...]:
    tensors = (one for one in values if hasattr(one, "data_ptr"))
    return tuple((one.dtype, one.shape, one.stride(), one.data_ptr() % 16, one.device.index) for one in tensors)


def jit_match(function: Any, named: Json) -> Json:
    """`named` has every argument."""
    tensors = _tensors(named[name] for name in function.arg_names)
    return {
        "source": source_of(function),
        "machine": machine(tensors[0][-1]),
        "layout": _digest([(str(dtype), *map(tuple, sizes), offset) for dtype, *sizes, offset, _ in tensors]),
        "constants": {one.name: repr(named[one.name]) for one in function.params if one.is_constexpr},
        "integers": integers(named[one.name] for one in function.params if not one.is_constexpr),
    }


def _find(match: Json) -> Json | None:
    """A winner states what must hold. It may leave constants open, and the integers where its blocks are unchanged."""

    def holds(name: str, wanted: Any) -> bool:
        return bool(wanted.items() <= match.get(name, {}).items() if name == "constants" else wanted == match.get(name))

    return next((one for one in WINNERS if all(holds(*item) for item in one["match"].items())), None)


_tuned: set[int] = set()
_untuned: set[int] = set()


def _decide(kernel: Any, choose: Callable[[], Any]) -> Any:
    """Whatever fails here, the kernel runs as before."""
    try:
        choice = choose()
    except Exception as error:
        print(f"kernelscope winners: a kernel runs as before: {type(error).__name__}: {error}", file=sys.stderr)
        choice = None
    (_untuned if choice is None else _tuned).add(id(kernel))
    return choice


@atexit.register
def _print_counts() -> None:
    if _tuned or _untuned:
        counts = f"{len(_tuned)} kernels ran with a winner, and {len(_untuned - _tuned)} as before"
        print(f"kernelscope winners: {counts}", file=sys.stderr)


def _inductor_launchers(tuner: Any, arguments: tuple[Any, ...]) -> list[Any] | None:
    import torch
    import triton

    winner = _find(inductor_match(tuner, arguments))
    if winner is None:
        return None
    config = triton.Config(
        {name: value for name, value in winner["config"].items() if name not in OPTIONS},
        **{name: value for name, value in winner["config"].items() if name in OPTIONS},
    )
    config.found_by_coordesc = True  # Or Inductor's own search, where it is on, would start again from here.
    with torch.cuda.device(tuner.triton_meta["device"]):
        return [tuner._precompile_config(config).make_launcher()]


def _has_fixed_sizes(tuner: Any) -> bool:
    sizes = [name for name, kind in tuner.triton_meta["signature"].items() if str(kind)[0] in "iu"]
    return all(re.search(rf"^\s+{name} = \d+$", tuner.fn.src, re.MULTILINE) for name in sizes)


def patch_inductor(module: Any) -> None:
    original = module.CachingAutotuner.run

    @functools.wraps(original)
    def run(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        known, sizes = vars(tuner).setdefault("_winners", {}), tuple(integers(arguments))
        if sizes not in known:
            known[sizes] = _decide(tuner, lambda: _inductor_launchers(tuner, arguments))
            if _has_fixed_sizes(tuner):  # Later launches then cost the host nothing more.
                tuner.launchers = known[sizes] or tuner.launchers
                tuner.run = original.__get__(tuner)
        if known[sizes] is None:
            return original(tuner, *arguments, **keywords)
        own, tuner.launchers = tuner.launchers, known[sizes]
        try:
            return original(tuner, *arguments, **keywords)
        finally:
            tuner.launchers = own

    module.CachingAutotuner.run = run


def _jit_chooser(function: Any) -> Callable[[Json], Json | None] | None:
    """Nothing for a kernel that has no winner. Otherwise, what finds the config for a launch's arguments."""
    source = source_of(function)
    matches = [one["match"] for one in WINNERS if one["match"]["source"] == source]
    if not matches:
        return None
    defaults = {one.name: one.default for one in function.params if one.has_default}
    needs_integers = any("integers" in match for match in matches)
    compared = [one.is_constexpr or needs_integers for one in function.params]

    @functools.lru_cache(maxsize=4096)
    def slot(_: Any) -> list[Any]:
        return []

    def choose(given: Json) -> Json | None:
        named = defaults | given
        values = [named[name] for name in function.arg_names]
        plain = (one for one, counts in zip(values, compared, strict=True) if counts and not hasattr(one, "data_ptr"))
        found = slot((_tensors(values), *plain))
        if not found:
            found.append(_find(jit_match(function, named)))
        return found[0] and found[0]["config"]  # type: ignore[no-any-return]

    return choose


def patch_jit(module: Any) -> None:
    original = module.JITFunction.run

    @functools.wraps(original)
    def run(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if "_winners" not in vars(function):
            function._winners = _decide(function, lambda: _jit_chooser(function))
            _tuned.discard(id(function))  # It counts once a launch matches.
        if function._winners is not None:
            named = dict(zip(function.arg_names, arguments, strict=False)) | keywords
            try:
                config = function._winners(named)
            except Exception:  # Such as an argument that is no tensor of PyTorch's.
                config = None
            (_untuned if config is None else _tuned).add(id(function))
            if config is not None:
                return original(function, **(named | config))
        return original(function, *arguments, **keywords)

    module.JITFunction.run = run


PATCHES = {"triton.runtime.jit": patch_jit, "torch._inductor.runtime.triton_heuristics": patch_inductor}

if WINNERS and not os.environ.get(SWITCH):
    for _name, _patch in PATCHES.items():
        _patch(importlib.import_module(_name))
