"""The private interfaces of PyTorch and Triton that the exporter relies on. Each is checked before it is wrapped."""

from __future__ import annotations

import collections
import contextlib
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from . import device_memory, launchers, library_calls
from .after_import import Patch
from .capture import Candidate, Capture, accessed
from .history import MOST_LAUNCHES, Touch, touch_of
from .kernel_module import module_text
from .launch import Launch, Unsupported
from .owners import CANDIDATES_KEY, AutotunerOwner, InductorOwner, JitOwner, Owner
from .patching import Patches
from .products import Products
from .recipe import recipe
from .settings import Json, Settings
from .winners import config_values, is_compiling
from .writer import Writer

TRIED_WITH = "PyTorch 2.11 and Triton 3.6"
# The grid, the stream, the function, two of metadata and two hooks come before the kernel's own arguments.
_LAUNCHER_ARGUMENTS = 9
_UNNAMED = "a kernel of unknown name"
# A kernel whose sizes change with every step has too many layouts for any to be worth a search.
_MOST_SEARCHED_LAYOUTS = 16


class _ThreadState(threading.local):
    make_owner: Callable[[], Owner] | None = None
    ignoring = False  # A tuner is timing its configs; those launches are not the program's.
    derives_constants = False  # The launch is made through triton.heuristics.
    withheld: list[Launch] | None = None  # Launches are collected here instead of being made.
    history: collections.deque[list[Touch]] | None = None  # Only in a compiled graph, where all work is seen.


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, Unsupported) else f"{type(error).__name__}: {error}"


class Hooks:
    def __init__(self, settings: Settings, writer: Writer) -> None:
        self.settings, self.writer = settings, writer
        self.state, self.changes = _ThreadState(), Patches()
        self.products = Products(settings.products, settings.most_bytes) if settings.products else None
        self.kernels: dict[int, Any] = {}  # By the driver's handle.
        self.known: dict[Any, str | None] = {}  # By layout: the workload's id, or None where it failed.
        self.uses: dict[str, tuple[set[str], set[str], bool]] = {}  # By the kernel's hash.
        self.layouts: collections.Counter[str] = collections.Counter()  # By the kernel's name.

    def patches(self) -> dict[str, Patch]:
        wrap = self.changes.wrap
        return {
            "torch": self.patch_torch,
            "triton.compiler.compiler": lambda module: wrap(module.CompiledKernel, "_init_handles", self.on_load),
            "triton.backends.nvidia.driver": self.patch_launcher,
            "triton.runtime.jit": lambda module: wrap(module.JITFunction, "run", self.owned_by(JitOwner)),
            "triton.runtime.autotuner": self.patch_autotuner,
            "torch._inductor.runtime.triton_heuristics": self.patch_inductor,
            "torch._inductor.triton_bundler": self.forget_static_kernels,
            "torch._inductor.kernel.mm": lambda _: self.patch_products("mm", "addmm"),
            "torch._inductor.kernel.bmm": lambda _: self.patch_products("bmm"),
            "torch._inductor.kernel.conv": lambda _: self.patch_products("convolution"),
            "torch._inductor.output_code": lambda module: wrap(module.CompiledFxGraph, "__call__", self.on_graph),
        }

    def remove(self) -> None:
        """Ends the export, and leaves the program's functions as they were."""
        self.changes.undo()
        self.writer.close()
        if self.products is not None and self.products.found:
            self.products.write()

    def report_unsupported(self, module: str, error: Exception) -> None:
        self.writer.complain(f"{module} is not as in {TRIED_WITH}, which the exporter was tried with: {error}")

    def patch_torch(self, torch: Any) -> None:
        def record_history() -> None:
            try:
                torch.cuda.memory._record_memory_history(stacks="python", max_entries=1_000_000)
                self.writer.save_snapshot_at_exit(torch.cuda.memory._dump_snapshot)
            except Exception as error:
                self.report_unsupported("torch.cuda.memory", error)

        if self.settings.memory_snapshot:
            torch.cuda._lazy_call(record_history)

    def patch_launcher(self, module: Any) -> None:
        self.changes.wrap(module.CudaLauncher, "__call__", self.on_launch)
        launchers.build_ahead(module.CudaLauncher)

    def patch_autotuner(self, module: Any) -> None:
        self.changes.wrap(module.Autotuner, "_bench", self.ignored)
        self.changes.wrap(module.Autotuner, "run", self.owned_by(AutotunerOwner))
        if self.settings.searched is not None:
            self.changes.wrap(module.Heuristics, "run", self.with_heuristics)

    def patch_inductor(self, module: Any) -> None:
        def keep_candidates(original: Any, /, *arguments: Any, **keywords: Any) -> Any:
            with contextlib.suppress(Exception):  # Without them, a cache hit leaves only the winner to export.
                given = inspect.signature(original).bind(*arguments, **keywords).arguments
                given["inductor_meta"][CANDIDATES_KEY] = [config_values(config) for config in given["configs"]]
            return original(*arguments, **keywords)

        for needed in ("_precompile_config", "precompile"):
            getattr(module.CachingAutotuner, needed)
        self.changes.wrap(module.CachingAutotuner, "bench", self.ignored)
        self.changes.wrap(module.CachingAutotuner, "run", self.owned_by(InductorOwner))
        self.changes.wrap(module, "check_autotune_cache", keep_candidates)
        if hasattr(module, "StaticTritonCompileResult"):
            self.changes.put(module.StaticTritonCompileResult, "can_statically_launch", lambda *_, **__: None)

    def forget_static_kernels(self, module: Any) -> None:
        """Inductor's static launcher bypasses Triton's, and keeps no cubin.

        It has a setting, but that is part of the key of every cached graph, so the program would be compiled again.
        """
        self.changes.put(module.TritonBundler, "load_autotuners", lambda _: [])

    def patch_products(self, *operators: str) -> None:
        for operator in operators if self.products is not None else ():
            calls = sys.modules["torch._inductor.select_algorithm"].extern_kernels
            self.changes.wrap(calls, operator, functools.partial(self.on_product, operator))

    def on_product(self, operator: str, original: Any, /, *operands: Any, **keywords: Any) -> Any:
        if not is_compiling() and self.products is not None and self.writer.claim():
            with self.writer.lock, self.leaving_out(operator), self.setting("ignoring", True):
                self.products.note(operator, operands, keywords)
        return original(*operands, **keywords)

    @contextlib.contextmanager
    def setting(self, name: str, value: Any) -> Iterator[None]:
        previous = getattr(self.state, name)
        setattr(self.state, name, value)
        try:
            yield
        finally:
            setattr(self.state, name, previous)

    def ignored(self, original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        with self.setting("ignoring", True):
            return original(*arguments, **keywords)

    def with_heuristics(self, original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        with self.setting("derives_constants", True):
            return original(*arguments, **keywords)

    def owned_by(self, owner_type: Any) -> Callable[..., Any]:
        def run(original: Any, runner: Any, /, *arguments: Any, **keywords: Any) -> Any:
            if keywords.get("benchmark_run"):
                return self.ignored(original, runner, *arguments, **keywords)
            outermost = self.state.make_owner or functools.partial(owner_type, runner, arguments, keywords)
            with self.setting("make_owner", outermost):
                return original(runner, *arguments, **keywords)

        return run

    def on_graph(self, original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        history: collections.deque[list[Touch]] = collections.deque(maxlen=MOST_LAUNCHES)

        def note(touches: list[Touch]) -> None:
            if touches and not self.state.ignoring:
                history.append(touches)

        with self.setting("history", history), contextlib.ExitStack() as stack:
            with contextlib.suppress(Exception):  # Then the history has only Triton's kernels.
                stack.enter_context(library_calls.watching(note))
            return original(*arguments, **keywords)

    @contextlib.contextmanager
    def leaving_out(self, name: str) -> Iterator[None]:
        """Whatever fails in here costs that kernel its export, and the program nothing."""
        try:
            yield
        except Exception as error:
            self.writer.skip(name, _reason(error))

    def on_load(self, original: Any, kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
        result = original(kernel, *arguments, **keywords)
        with self.leaving_out(_UNNAMED):
            self.kernels[kernel.function] = kernel
        return result

    def on_launch(self, original: Any, launcher: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Makes the program's launch exactly once, and raises only what that raises."""

        def launch_with(values: tuple[Any, ...]) -> Any:
            return original(launcher, *arguments[:_LAUNCHER_ARGUMENTS], *values, **keywords)

        launch = None
        with self.leaving_out(_UNNAMED):
            x, y, z, stream, handle = arguments[:5]
            launch = Launch(self.kernels.get(handle), (int(x), int(y), int(z)), arguments[_LAUNCHER_ARGUMENTS:])
        if self.state.withheld is not None:
            return self.state.withheld.append(launch) if launch is not None else None
        if self.state.ignoring or launch is None or launch.kernel is None or 0 in launch.grid:
            return original(launcher, *arguments, **keywords)
        name = str(getattr(launch.kernel, "name", _UNNAMED))
        with self.writer.lock:
            layout = capture = None
            with self.leaving_out(name):
                layout = launch.layout() if self.writer.claim() else None
                if layout is not None and layout not in self.known and self.wants(name):
                    capture = self.begin_capture(launch, layout, stream)
            result = launch_with(launch.values)
            with self.leaving_out(name), self.setting("ignoring", True):
                if capture is not None:
                    capture.finish(launch_with)
                    self.known[layout] = self.writer.add(capture)
            if layout is not None:
                self.writer.count_launch(self.known.get(layout))
                self.note_in_history(launch, self.known.get(layout))
                if self.settings.searched is not None:
                    self.writer.write_soon()
        return result

    def wants(self, name: str) -> bool:
        searched = self.settings.searched
        return searched is None or (name in searched and self.layouts[name] < _MOST_SEARCHED_LAYOUTS)

    def note_in_history(self, launch: Launch, kernel_id: str | None) -> None:
        history = self.state.history
        if history is None:
            return
        with contextlib.suppress(Exception):  # The kernel is already listed as left out.
            if launch.kernel.hash not in self.uses:
                self.uses[launch.kernel.hash] = accessed(launch)
            read, written, _ = self.uses[launch.kernel.hash]
            touches = {
                one.name: touch_of(one.value, one.name in written) for one in launch.arguments() if one.is_tensor
            }
            if kernel_id is not None:
                self.writer.note_history(kernel_id, tuple(history), touches)
            history.append(list(touches.values()))
            if self.products is not None:
                self.products.note_launch(launch, read, written)

    def begin_capture(self, launch: Launch, layout: Any, stream: int) -> Capture:
        if device_memory.is_capturing(stream):
            raise Unsupported("it was first launched while a CUDA graph was being captured")
        self.known[layout] = None  # A failure is not tried again.
        owner = self.state.make_owner() if self.state.make_owner else Owner()
        launch.require_supported()
        with self.setting("ignoring", True):
            if self.settings.searched is not None:
                self.layouts[launch.kernel.name] += 1
                made = recipe(owner, launch, self.state.derives_constants)
                self.writer.add_recipe(made, module_text(launch.kernel, made["tiles"]))
                candidates = [Candidate(owner.chosen(launch.kernel), launch)]
            else:
                candidates = self.candidates(owner, launch)
            reference = self.settings.references.get(launch.kernel.name)
            return Capture(owner, candidates, reference, on_host=self.settings.memory_snapshot)

    def candidates(self, owner: Owner, launch: Launch) -> list[Candidate]:
        """The program's own choice first."""
        chosen = owner.chosen(launch.kernel)
        wanted = [("", config) for config in owner.candidates()]
        for extra in self.settings.extra_configs():
            if all(map(owner.accepts, extra["config"])):
                wanted.append((extra["list"], chosen | extra["config"]))
        candidates = [Candidate(chosen, launch)]
        for list_name, config in wanted:
            candidate = next((known for known in candidates if known.config == config), None)
            if candidate is None:
                candidate = self.compile(owner, config)
                candidates.append(candidate)
            if list_name and list_name not in candidate.lists:
                candidate.lists.append(list_name)
        return candidates

    def compile(self, owner: Owner, config: Json) -> Candidate:
        launches: list[Launch] = []
        try:
            with self.setting("withheld", launches):
                owner.launch(config)
            launches[0].require_supported()
            return Candidate(config, launches[0])
        except Exception as error:
            return Candidate(config, None, _reason(error))
