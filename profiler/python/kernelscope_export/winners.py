"""Runs Triton kernels with the configs that `kernelscope optimize` found. Import it before the kernels first run.

A winner is put where Triton or Inductor makes its own choice, once, and only if that choice could have had the same
block sizes. So whatever depends on the choice agrees with it, and later launches run none of this code. This file needs
PyTorch and Triton, and nothing of Kernelscope.
"""

from __future__ import annotations

import ast
import atexit
import copy
import dataclasses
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
# Kernelscope sets it where it applies the winners itself, or wants the program untuned.
SWITCH = "KERNELSCOPE_APPLY"
# The releases whose private interfaces the tests run against.
CHECKED = {"torch": ("2.11", "2.16"), "triton": ("3.6", "3.9")}


# Where no winner may be used.


def unchecked_version() -> str:
    """Why the loaded PyTorch or Triton cannot be trusted to behave as this file expects; or nothing."""
    for name, releases in CHECKED.items():
        if name not in sys.modules:
            continue
        version = str(getattr(sys.modules[name], "__version__", "of unknown version"))
        release = re.fullmatch(r"(\d+\.\d+)\.\d+(\+.*)?", version)
        if release is None or release[1] not in releases:
            return f"winners have been checked with {name} {' and '.join(releases)}, and this is {name} {version}"
    return ""


def obstacle(inductor_meta: Json | None = None) -> str:
    """Why a kernel must keep its own config; or nothing."""
    import torch

    modes = ("deterministic", "are_deterministic_algorithms_enabled", "batch_invariant", "strict_reduction_rblock")
    if torch.are_deterministic_algorithms_enabled() or any(map((inductor_meta or {}).get, modes)):
        return "the program asks for deterministic results, and another config may add terms in another order"
    return unchecked_version()


# A kernel's source.


def _scope(function: Any) -> Json:
    return {**function.fn.__globals__, **inspect.getclosurevars(function.fn).nonlocals}


def reachable(function: Any) -> Json:
    """The global names that a kernel, and the functions that it calls, refer to."""
    found: Json = {}
    pending = [function]
    for one in pending:
        scope = _scope(one)
        local = {*one.fn.__code__.co_varnames, *one.fn.__code__.co_cellvars}
        for name in sorted({node.id for node in ast.walk(ast.parse(one.src)) if isinstance(node, ast.Name)} - local):
            if name in scope and found.setdefault(name, scope[name]) is not scope[name]:
                raise ValueError(f"{name} means two things to the functions that it calls")
            if is_users_function(scope.get(name)) and not any(scope[name] is seen for seen in pending):
                pending.append(scope[name])
    return found


def _has_users_source(value: Any) -> bool:
    return hasattr(value, "src") and hasattr(value, "fn") and not value.fn.__module__.startswith("triton.")


def is_users_function(value: Any) -> bool:
    return hasattr(value, "arg_names") and _has_users_source(value)


def _member(node: ast.AST, scope: Json) -> Any:
    """What `module.name` is, in a module of the user's. The frameworks' own are fixed by their versions."""
    if not isinstance(node, ast.Attribute):
        return None
    holder = scope.get(node.value.id) if isinstance(node.value, ast.Name) else _member(node.value, scope)
    if not inspect.ismodule(holder) or holder.__name__.partition(".")[0] in ("triton", "torch", "math"):
        return None
    return getattr(holder, node.attr, None)


def source_of(function: Any, callers: tuple[int, ...] = ()) -> str:
    """A digest that leaves out the kernel's name, which Inductor numbers anew after an edit elsewhere."""
    names = reachable(function)
    parts = [function.src.replace(function.fn.__name__, "", 1)]
    for name, value in names.items():
        named = value.src if is_users_function(value) else getattr(value, "__name__", None)
        parts.append(f"{name}={named or value!r}")

    # What is called through a module, or while compiling, is not spelled out above.
    indirect = [value for value in names.values() if _has_users_source(value) and not is_users_function(value)]
    for one in (function, *filter(is_users_function, names.values())):
        scope = _scope(one)
        indirect += (_member(node, scope) for node in ast.walk(ast.parse(one.src)))
    callers += (id(function),)
    for value in indirect:
        if value is not None and not inspect.ismodule(value) and id(value) not in callers:
            parts.append(source_of(value, callers) if _has_users_source(value) else repr(value))
    return digest(parts)


def digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


def _plain(value: Any) -> Any:
    """The same in every run of a program."""
    if isinstance(value, dict):
        return sorted((repr(key), _plain(item)) for key, item in value.items())
    if isinstance(value, (set, frozenset)):
        return sorted(map(repr, value))
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return source_of(value) if _has_users_source(value) else repr(value)


# What a winner is matched on. A match has the source, the machine, and the facts on which the framework's own choice
# rests. Winners of version 1 of the directory state a first launch's layout instead of those facts.


@functools.cache
def machine(device: int | None) -> str:
    import torch
    import triton

    return f"{torch.cuda.get_device_name(device)}, Triton {triton.__version__}"


def _match(function: Any, device: int | None, *facts: Any) -> Json:
    import torch

    return {
        "source": source_of(function),
        "machine": machine(device),
        "torch": str(torch.__version__),
        "facts": digest(_plain(facts)),
    }


def _current_device() -> int:
    import triton

    return int(triton.runtime.driver.active.get_current_device())


def inductor_function(tuner: Any) -> Any:
    if tuner.fn.fn is None:  # It was compiled in a worker process, and came back without its function.
        tuner.fn = tuner._reload_kernel().fn
    return tuner.fn


def inductor_match(tuner: Any) -> Json:
    """Any key of Inductor's counts, unless it is known to say nothing of what a launch does."""
    idle = re.compile("kernel_name|kernel_num_gb|kernel_flop|backend_hash|.*cache.*|kernelscope_.*")
    triton_meta = {name: value for name, value in tuner.triton_meta.items() if name != "device"}
    inductor_meta = {name: value for name, value in tuner.inductor_meta.items() if not idle.fullmatch(name)}
    facts = ("inductor", tuner.heuristic_type.name, tuner.size_hints, triton_meta, inductor_meta)
    return _match(inductor_function(tuner), tuner.triton_meta["device"], *facts)


def jit_function(tuner: Any) -> Any:
    """What a triton.autotune wraps, beneath any triton.heuristics."""
    while not hasattr(tuner, "params"):
        tuner = tuner.fn
    return tuner


def _given_constants(function: Any, named: Json) -> Json:
    return {one.name: named[one.name] for one in function.params if one.is_constexpr and one.name in named}


def _described(value: Any) -> Any:
    """The tensor of a TMA descriptor; else the value itself."""
    return value.base if hasattr(value, "block_shape") else value


def autotuner_match(tuner: Any, named: Json) -> Json:
    """`named` has the caller's arguments. Triton chooses once for each key and set of types."""
    function = jit_function(tuner)
    key = {name: named[name] for name in tuner.keys if name in named and not hasattr(named[name], "dtype")}
    tensors = {name: _described(named.get(name)) for name in function.arg_names}
    types = {name: str(one.dtype) for name, one in tensors.items() if hasattr(one, "dtype")}
    return _match(function, _current_device(), "autotune", key, types, _given_constants(function, named))


def direct_match(function: Any, signature: Json, constants: Any, attributes: Any, options: list[Any]) -> Json:
    """Triton compiles once for each of these. `options` has the program's values of OPTIONS."""
    return _match(function, _current_device(), "direct", signature, constants, attributes, options)


def product_match(operator: str, dtype: Any, matrices: list[tuple[Any, Any]], device: int | None, *more: Any) -> Json:
    """`matrices` has the sizes and the strides of the two that are multiplied."""
    import torch

    forms = [(list(map(int, sizes)), int(strides[-1]) == 1) for sizes, strides in matrices]
    precision = torch.backends.cuda.matmul.fp32_precision if dtype == torch.float32 else ""
    facts = digest((str(dtype), forms, precision, *more))
    return {"source": operator, "machine": machine(device), "torch": str(torch.__version__), "facts": facts}


def integers(values: Iterable[Any]) -> list[int]:
    return [value for value in values if isinstance(value, int)]


def inductor_layout(tuner: Any, arguments: tuple[Any, ...]) -> Json:
    meta = tuner.triton_meta
    return {"layout": digest((meta["signature"], meta["constants"], meta["configs"], integers(arguments)))}


def jit_layout(function: Any, given: Json) -> Json:
    named = {one.name: one.default for one in function.params if one.has_default} | given
    values = [_described(named.get(name)) for name in function.arg_names]
    tensors = [one for one in values if hasattr(one, "storage_offset")]
    return {
        "layout": digest([(str(one.dtype), tuple(one.shape), one.stride(), one.data_ptr() % 16) for one in tensors]),
        "constants": {name: repr(value) for name, value in _given_constants(function, named).items()},
        "integers": integers(named.get(one.name) for one in function.params if not one.is_constexpr),
    }


def _find(launch: Json) -> Json | None:
    """The config of the first winner whose every statement holds. It leaves an autotuner's own constants open."""

    def holds(name: str, wanted: Any) -> bool:
        found = launch.get(name)
        return bool(wanted.items() <= (found or {}).items() if name == "constants" else wanted == found)

    return next((one["config"] for one in WINNERS if all(holds(*item) for item in one["match"].items())), None)


# Which configs a kernel may have. The search keeps to these, and each winner is held to them again as it is applied.

# Inductor's code for these grids is right at any block size. The others go with workspaces of a fixed size.
_FREE_GRIDS = ("Grid1D", "Grid2D", "Grid3D", "Grid2DWithYZOverflow")


def config_values(config: Any) -> Json:
    """A triton.Config as plain values, without the options that it leaves at their defaults."""
    values = dict(config.kwargs) | {name: getattr(config, name, None) for name in OPTIONS}
    return {name: value for name, value in values.items() if value is not None and (name, value) != ("num_ctas", 1)}


def fixed_part(function: Any, config: Json) -> Json:
    """Warps and stages change how a block does its work, not what it does, unless the kernel reads them."""
    free = {"num_warps", "num_stages"} - set(function.arg_names)
    return {name: value for name, value in config.items() if name not in free}


def _changed(own: Any, config: Json) -> Any:
    changed = copy.copy(own)
    changed.kwargs = {name: value for name, value in config.items() if name not in OPTIONS}
    changed.num_warps, changed.num_stages = config["num_warps"], config["num_stages"]
    return changed


def free_blocks(tuner: Any) -> set[str]:
    """The constants that Inductor's own search would vary."""
    if tuner.custom_kernel or tuner.heuristic_type.name not in ("POINTWISE", "REDUCTION", "PERSISTENT_REDUCTION"):
        return set()
    if tuner.inductor_meta.get("grid_type") == "MixOrderReductionGrid":
        return {"XBLOCK", "NUM_STAGES"}  # The workspace is allocated for Inductor's own RSPLIT_SIZE.
    is_free = tuner.inductor_meta.get("grid_type") in _FREE_GRIDS
    return {name for name in tuner.fn.arg_names if is_free and name.endswith("BLOCK")}


def _listed_grid(tuner: Any, config: Json) -> Json | None:
    """Inductor works out the grid of a user's kernel beforehand, for each of the configs that it lists."""
    wanted = fixed_part(tuner.fn, config).items()
    for grid in tuner.inductor_meta.get("precomputed_grids", ()):
        if all(grid["config"].get(name) == value for name, value in wanted if name not in ("num_ctas", "maxnreg")):
            return dict(grid)
    return None


def inductor_config(tuner: Any, config: Json) -> Any:
    """`config` as a triton.Config; or nothing, if Inductor could not have chosen its block sizes."""
    own = tuner.launchers[0].config
    changed = _changed(own, config)
    if "precomputed_grids" in tuner.inductor_meta:
        return changed if _listed_grid(tuner, config) is not None else None
    wanted = fixed_part(tuner.fn, config)
    if any(fixed_part(tuner.fn, config_values(one.config)) == wanted for one in tuner.launchers):
        return changed
    kept, free, search = fixed_part(tuner.fn, config_values(own)), free_blocks(tuner), tuner.coordesc_tuner
    for name in wanted.keys() | kept.keys():
        if wanted.get(name) == kept.get(name):
            continue
        if name not in free or name not in wanted:
            return None
        if search.value_too_large(name, wanted[name]) or search.value_too_small(name, wanted[name]):
            return None
    return changed if search.is_valid_config(changed) else None


# The hooks. Each runs only where the framework has no answer stored yet.

_tuned: set[int] = set()
_untuned: set[int] = set()


@functools.cache
def _say(message: str) -> None:
    print(f"kernelscope winners: {message}", file=sys.stderr)


def _attempt(choose: Callable[[], Any], inductor_meta: Json | None = None) -> Any:
    """Whatever fails here, the kernel runs as before."""
    try:
        if not (reason := obstacle(inductor_meta)):
            return choose()
        _say(f"kernels run as before: {reason}")
    except Exception as error:
        _say(f"a kernel runs as before: {type(error).__name__}: {error}")
    return None


def _decide(kernel: Any, choose: Callable[[], Any], inductor_meta: Json | None = None) -> Any:
    choice = _attempt(choose, inductor_meta)
    (_untuned if choice is None else _tuned).add(id(kernel))
    return choice


def _leave_out(function: Any) -> None:
    _say(f"{function.__name__} runs as before: its winner has block sizes that the program could not have chosen")


@atexit.register
def _print_counts() -> None:
    if _tuned or _untuned:
        _say(f"{len(_tuned)} kernels ran with a winner, and {len(_untuned - _tuned)} as before")


def launcher_of(tuner: Any, compiled: Any) -> Any:
    import torch

    with torch.cuda.device(tuner.triton_meta["device"]):
        return compiled.make_launcher()


def inductor_winner(tuner: Any, arguments: tuple[Any, ...]) -> Any:
    """Compiled, and not yet on the GPU; or nothing."""
    from torch._inductor.runtime.triton_heuristics import config_to_dict

    winner = _find(inductor_match(tuner) | inductor_layout(tuner, arguments))
    if winner is None:
        return None
    if not tuner.launchers:
        tuner.precompile()
    config = inductor_config(tuner, winner)
    if config is None:
        return _leave_out(tuner.fn)
    config.found_by_coordesc = config.found_by_combo_autotune = True  # Or Inductor would search on from here.
    compiled = tuner._precompile_config(config)
    if (grid := _listed_grid(tuner, winner)) is not None:  # Inductor looks it up by warps and stages too.
        grid["config"] = config_to_dict(config)
        compiled.inductor_meta = compiled.inductor_meta | {"precomputed_grids": [grid]}
    return compiled


def inductor_launcher(tuner: Any, arguments: tuple[Any, ...]) -> Any:
    compiled = inductor_winner(tuner, arguments)
    return None if compiled is None else launcher_of(tuner, compiled)


def is_compiling() -> bool:
    import torch

    return torch._guards.TracingContext.try_get() is not None


def is_programs_launch(tuner: Any, keywords: Json) -> bool:
    """What Inductor launches while it compiles can get into its caches, which runs without winners share."""
    is_for_compiler = is_compiling() or tuner.inductor_meta.get("store_cubin") or keywords.get("benchmark_run")
    return not (is_for_compiler or tuner.triton_interpret)


def patch_inductor(module: Any) -> None:
    tuner_type = module.CachingAutotuner
    run, make_launchers, get_state = tuner_type.run, tuner_type._make_launchers, tuner_type.__getstate__

    @functools.wraps(run)
    def first_run(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        is_undecided = type(tuner) is tuner_type and "run" not in vars(tuner) and not getattr(tuner, "_plugins", ())
        if is_undecided and is_programs_launch(tuner, keywords):
            launcher = _decide(tuner, lambda: inductor_launcher(tuner, arguments), tuner.inductor_meta)
            if launcher is not None:
                tuner.launchers, tuner._cached_launcher = [launcher], None
            if _is_winning_template(tuner):
                _tuned.add(id(tuner))
            tuner.run = run.__get__(tuner)
        return run(tuner, *arguments, **keywords)

    def make_launchers_and_decide_again(tuner: Any) -> Any:
        vars(tuner).pop("run", None)  # Another graph with the same kernel makes Inductor choose anew.
        return make_launchers(tuner)

    def state_without_winner(tuner: Any) -> Json:
        return {name: value for name, value in get_state(tuner).items() if name != "run"}

    tuner_type.run, tuner_type._make_launchers = first_run, make_launchers_and_decide_again
    tuner_type.__getstate__ = state_without_winner


def autotuner_config(tuner: Any, launch: Json, listed: list[Any]) -> Any:
    function = jit_function(tuner)
    winner = _find(launch)
    if winner is None:
        return None
    alike = [one for one in listed if fixed_part(function, config_values(one)) == fixed_part(function, winner)]
    if not alike:
        return _leave_out(function)
    config = next((one for one in alike if config_values(one) == winner), None) or _changed(alike[0], winner)
    function._fallbacks.append((config, alike[0]))
    for name, nothing in (("configs_timings", {}), ("bench_time", 0.0)):  # Triton may now time nothing.
        vars(tuner).setdefault(name, nothing)
    return config


def patch_autotuner(module: Any) -> None:
    prune_configs = module.Autotuner.prune_configs

    @functools.wraps(prune_configs)
    def prune_to_winner(tuner: Any, keywords: Json) -> Any:
        listed = prune_configs(tuner, keywords)
        if len(tuner.configs) == 1 or "warmup" not in keywords:  # There is no choice, or this is no launch.
            return listed
        function, named = jit_function(tuner), tuner.nargs | keywords
        vars(function).setdefault("_fallbacks", [])

        def choose() -> Any:
            return autotuner_config(tuner, autotuner_match(tuner, named) | jit_layout(function, named), list(listed))

        config = _decide(tuner, choose)
        return listed if config is None else [config]

    module.Autotuner.prune_configs = prune_to_winner


def _direct_options(function: Any, packed: tuple[Any, ...], named: Json) -> Any:
    options, signature, constants, attributes = packed
    match = direct_match(function, signature, constants, attributes, [getattr(options, name) for name in OPTIONS])
    winner = _find(match | jit_layout(function, named))
    if winner is None:
        return None
    given = {name: getattr(options, name) for name in OPTIONS} | named
    if any(given.get(name) != value for name, value in fixed_part(function, winner).items()):
        return _leave_out(function)
    changes = {name: winner[name] for name in ("num_warps", "num_stages") if name not in function.arg_names}
    return dataclasses.replace(options, **changes)


def _fallback_for(function: Any, constants: Any, options: Any) -> Any:
    """The listed config that stands behind an autotuner's winner, if that is what is being compiled."""
    named = {function.arg_names[path[0]]: value for path, value in constants.items()}
    named |= {name: getattr(options, name) for name in OPTIONS}
    for winner, listed in vars(function).get("_fallbacks", ()):
        if winner is not listed and config_values(winner).items() <= named.items():
            return listed
    return None


def patch_jit(module: Any) -> None:
    from triton.runtime.errors import OutOfResources, PTXASError

    pack_args, do_compile = module.JITFunction._pack_args, module.JITFunction._do_compile

    @functools.wraps(pack_args)
    def pack_with_winner(function: Any, backend: Any, keywords: Json, named: Json, *rest: Any) -> Any:
        packed = pack_args(function, backend, keywords, named, *rest)
        if "_fallbacks" in vars(function):  # Its autotuner decides.
            return packed
        options = _decide(function, lambda: _direct_options(function, packed, named))
        return packed if options is None else (options, *packed[1:])

    @functools.wraps(do_compile)
    def compile_what_fits(
        function: Any, key: str, signature: Json, device: int, constants: Any, options: Any, *rest: Any, **more: Any
    ) -> Any:
        """An autotuner uses its choice for constants outside its key too, and with those a winner may not fit."""
        listed = _fallback_for(function, constants, options)
        if listed is not None:
            try:
                kernel = do_compile(function, key, signature, device, constants, options, *rest, **more)
                if kernel is not None:
                    kernel._init_handles()
                return kernel
            except (OutOfResources, PTXASError):
                options = dataclasses.replace(options, num_warps=listed.num_warps, num_stages=listed.num_stages)
        return do_compile(function, key, signature, device, constants, options, *rest, **more)

    module.JITFunction._pack_args, module.JITFunction._do_compile = pack_with_winner, compile_what_fits


# Matrix products and convolutions. Inductor chooses between a library and a template of its own while it compiles.

PRODUCTS = ("mm", "addmm", "bmm")
CONVOLUTION = "convolution"


def listed_templates(operator: str, inputs: Any) -> list[Any]:
    """What max-autotune would try for a product, as Inductor's KernelTemplateChoices."""
    from torch._inductor import config, ir
    from torch._inductor.choices import InductorChoices
    from torch._inductor.kernel.bmm import bmm_template
    from torch._inductor.kernel.mm import mm_template
    from torch._inductor.select_algorithm import realize_inputs

    if operator == "addmm":  # A template takes a bias of the result's shape.
        bias, left, right = inputs.nodes()
        scalars = {name: inputs.get_scalar(name) for name in ("alpha", "beta")}
        expanded = ir.ExpandView.create(realize_inputs(bias), inputs.output_layout().size)
        inputs = type(inputs)([realize_inputs(expanded), left, right], scalars=scalars)
    with config.patch(max_autotune_gemm=True):
        return list(InductorChoices().get_ktc(inputs, bmm_template if operator == "bmm" else mm_template, operator))


def template_with(listed: Any, config: Json) -> Any:
    """Inductor's caller for a listed template with another config; or nothing, if it cannot generate that."""
    from torch._inductor.virtualized import V

    is_even = V.graph.sizevars.statically_known_multiple_of(listed.inputs.mnk_symbolic()[2], config["BLOCK_K"])
    constants = listed.params.to_kwargs() | config | {"EVEN_K": is_even} | listed.extra_kwargs
    layout = listed.inputs.output_layout(flexible=False)
    return listed.template.choice_or_none(**constants, layout=layout, input_nodes=listed.inputs.nodes())


def convolution_steps(settings: Json) -> list[int] | None:
    """The strides and paddings of a convolution that is dense, plain and in two dimensions; else nothing."""
    steps = [*settings["stride"], *settings["padding"]]
    is_plain = set(settings["dilation"]) == {1} and not settings["transposed"] and settings["groups"] == 1
    return list(map(int, steps)) if is_plain and len(steps) == 4 else None


def convolution_with(nodes: list[Any], layout: Any, steps: list[int], config: Json) -> Any:
    """Inductor's caller for its template of a 16-bit convolution; or nothing, if it cannot generate that."""
    from torch._inductor.kernel.conv import conv2d_template

    window = list(map(int, nodes[1].get_size()[2:]))
    names = (f"{what}_{axis}" for what in ("KERNEL", "STRIDE", "PADDING") for axis in "HW")
    constants = dict(zip(names, window + steps, strict=True)) | {"GROUPS": 1, "UNROLL": window == [1, 1]}
    return conv2d_template.choice_or_none(input_nodes=nodes, layout=layout, ALLOW_TF32=False, **constants, **config)


def _keep_apart(caller: Any) -> None:
    """Nothing is then fused into the template, so it takes the time that it took in its race."""
    from torch._inductor.virtualized import V

    output_node = caller.output_node

    def unfused() -> Any:
        node = output_node()
        V.graph.no_fuse_buffer_names.add(node.get_name())
        return node

    caller.output_node = unfused


def _winning_template(operator: str, inputs: Any, generate: Callable[[Json], Any], *facts: Any) -> Any:
    if inputs.device_type != "cuda" or inputs.out_dtype() != inputs.dtype():
        return None
    matrices = list(zip(inputs.shapes_hinted(), inputs.strides_hinted(), strict=True))[-2:]
    winner = _find(product_match(operator, inputs.dtype(), matrices, inputs.device().index, *facts))
    if winner is None:
        return None
    caller = generate({name: value for name, value in winner.items() if name != "fuses"})
    if caller is not None and not winner.get("fuses", True):
        _keep_apart(caller)
    return caller


def _winning_product(operator: str, inputs: Any) -> Any:
    return _winning_template(operator, inputs, lambda one: template_with(listed_templates(operator, inputs)[0], one))


def _winning_convolution(library: Any, nodes: list[Any], layout: Any) -> Any:
    from torch._inductor.kernel_inputs import MMKernelInputs

    steps = convolution_steps(library.kwargs) if len(nodes) == 2 and hasattr(library, "kwargs") else None
    if steps is None:
        return None
    generate = functools.partial(convolution_with, nodes, layout, steps)
    return _winning_template(CONVOLUTION, MMKernelInputs(nodes), generate, steps)


def _product_winners() -> list[Json]:
    return [winner for winner in WINNERS if winner["match"]["source"] in (*PRODUCTS, CONVOLUTION)]


def _is_winning_template(tuner: Any) -> bool:
    """A graph may come from Inductor's cache, with its templates chosen."""
    constants = tuner.inductor_meta.get("config_args") or {}
    blocks = ("BLOCK_M", "BLOCK_N", "BLOCK_K")
    return any(all(constants.get(name) == one["config"][name] for name in blocks) for one in _product_winners())


def patch_choices(module: Any) -> None:
    get_template_configs = module.InductorChoices.get_template_configs

    @functools.wraps(get_template_configs)
    def offer_winner_alone(choices: Any, inputs: Any, templates: Any, operator: str, *rest: Any, **more: Any) -> Any:
        caller = _attempt(lambda: _winning_product(operator, inputs)) if operator in PRODUCTS else None
        return (
            [caller]
            if caller is not None
            else get_template_configs(choices, inputs, templates, operator, *rest, **more)
        )

    if _product_winners():
        module.InductorChoices.get_template_configs = offer_winner_alone


def patch_convolutions(module: Any) -> None:
    select = module.autotune_select_algorithm

    @functools.wraps(select)
    def select_winner(name: str, choices: Any, nodes: Any, layout: Any, *rest: Any, **more: Any) -> Any:
        caller = _attempt(lambda: _winning_convolution(choices[0], nodes, layout)) if name == CONVOLUTION else None
        return select(name, choices if caller is None else [caller], nodes, layout, *rest, **more)

    if _product_winners():
        module.autotune_select_algorithm = select_winner


def patch_graph_cache(module: Any) -> None:
    """A graph that was compiled with these winners must never be taken for one that was not."""
    describe = module.FxGraphHashDetails.__init__

    @functools.wraps(describe)
    def describe_with_winners(details: Any, /, *arguments: Any, **keywords: Any) -> None:
        describe(details, *arguments, **keywords)
        details.kernelscope_winners = digest(_product_winners())

    if _product_winners():
        module.FxGraphHashDetails.__init__ = describe_with_winners


def _if_checked(patch: Callable[[Any], None], module: Any) -> None:
    if reason := unchecked_version():
        _say(f"kernels run as before: {reason}")
    else:
        patch(module)


PATCHES = {
    "triton.runtime.jit": functools.partial(_if_checked, patch_jit),
    "triton.runtime.autotuner": functools.partial(_if_checked, patch_autotuner),
    "torch._inductor.runtime.triton_heuristics": functools.partial(_if_checked, patch_inductor),
    "torch._inductor.codecache": functools.partial(_if_checked, patch_graph_cache),
    "torch._inductor.choices": functools.partial(_if_checked, patch_choices),
    "torch._inductor.kernel.conv": functools.partial(_if_checked, patch_convolutions),
}

if WINNERS and not os.environ.get(SWITCH):
    for _name, _patch in PATCHES.items():
        _patch(importlib.import_module(_name))
