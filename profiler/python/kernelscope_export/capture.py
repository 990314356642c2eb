"""The memory that one launch found and left."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from . import descriptors, device_memory, sensitivity
from .launch import Argument, Launch, Unsupported
from .owners import Owner
from .pointer_use import trace_pointers
from .settings import Json

_INDUCTOR_WORKSPACES = ("ws_ptr", "sem_ptr", "workspace")
Launcher = Callable[[tuple[Any, ...]], Any]


@dataclass
class Candidate:
    config: Json
    launch: Launch | None
    failure: str = ""
    lists: list[str] = field(default_factory=list)


@dataclass
class Storage:
    """One allocation, which several arguments may view."""

    address: int
    before: Any  # A tensor of bytes, as `expected` is.
    views: list[Argument] = field(default_factory=list)
    dtype: Any = None
    access: str = "in"
    expected: Any = None
    written_bytes: int | None = None
    term_size: float = 0  # Of the sums behind a typical element of the output.

    @property
    def is_output(self) -> bool:
        return self.access in ("out", "accumulate")

    def whole(self, data: Any) -> Any:
        """Without the bytes of a last, partial element."""
        return data[: len(data) - len(data) % self.dtype.itemsize]

    def elements(self, data: Any) -> Any:
        return self.whole(data).view(self.dtype)

    def bits(self, data: Any) -> Any:
        import torch

        return self.elements(data).view(getattr(torch, f"int{8 * self.dtype.itemsize}"))


def accessed(launch: Launch) -> tuple[set[str], set[str], bool]:
    """The names read, the names written, and whether those are all."""
    use = trace_pointers(launch.kernel.asm.get("ttir", ""))
    names = [argument.name for argument in launch.arguments()]
    return {names[i] for i in use.read}, {names[i] for i in use.written}, use.complete


def _find_function(reference: str) -> Any:
    place, _, name = reference.rpartition(":")
    if place.endswith(".py"):
        return runpy.run_path(place)[name]
    return getattr(importlib.import_module(place) if place else sys.modules["__main__"], name)


class Capture:
    """Made just before the program's launch; finish() follows just after it."""

    def __init__(self, owner: Owner, candidates: list[Candidate], reference: str | None, on_host: bool) -> None:
        assert candidates[0].launch is not None
        self.owner, self.candidates, self.launch = owner, candidates, candidates[0].launch
        self.tensors = [argument for argument in self.launch.arguments() if argument.is_tensor]
        self.reference = f"eager {reference}" if reference else "the program's own run"
        sizes = {one.storage: one.value.untyped_storage().nbytes() for one in self.tensors}
        self.place = "cpu"
        if sizes and not on_host:
            self.place = device_memory.place_for(sum(sizes.values()), self.tensors[0].value.device)
        self.storages = {at: Storage(at, device_memory.copy_of(at, size, self.place)) for at, size in sizes.items()}
        for tensor in self.tensors:
            self.storages[tensor.storage].views.append(tensor)
        self.read, self.written, self.traced = accessed(self.launch)
        self.eager = self.run_eager(reference) if reference else None

    def run_eager(self, reference: str) -> Any:
        """The function names the kernel's arguments that it wants, and gets copies."""
        import torch

        function = _find_function(reference)
        given = dict(zip(self.launch.kernel.src.signature, self.launch.values, strict=True))
        wanted = [name for name in inspect.signature(function).parameters if name in given]
        with torch.no_grad(), torch.autocast("cuda", enabled=False):
            return function(
                **{name: given[name].clone() if torch.is_tensor(given[name]) else given[name] for name in wanted}
            )

    def finish(self, launch_with: Launcher) -> None:
        device_memory.synchronize()
        read_by_any = set().union(*(accessed(one.launch)[0] for one in self.candidates if one.launch is not None))
        for storage in self.storages.values():
            self.classify(storage, read_by_any)
        if sensitivity.applies_to(self.launch.kernel.asm.get("ttir", "")):
            self.measure_terms(launch_with)
        if any(storage.is_output for storage in self.storages.values()):
            self.blank_unwritten(launch_with)
        if self.eager is not None:
            self.expect_eager()

    def classify(self, storage: Storage, read_by_any: set[str]) -> None:
        names = {view.name for view in storage.views}
        typed = next((view for view in storage.views if view.name in self.written), storage.views[0])
        storage.dtype = typed.value.dtype
        if self.traced and not names & self.written:
            return
        after = device_memory.copy_of(storage.address, len(storage.before), self.place)
        if not names & self.written and after.equal(storage.before):
            return
        if self.owner.kind and typed.name.startswith(_INDUCTOR_WORKSPACES) and not storage.dtype.is_floating_point:
            storage.access = "scratch"  # What is left in it depends on the config.
            return
        storage.expected = after
        if names & self.read or not self.traced:
            storage.access = "inout"
        else:
            storage.access = "accumulate" if names & read_by_any else "out"  # As a split-K config adds to it.

    def outputs_from(self, start_of: Callable[[Storage], Any], launch_with: Launcher) -> dict[int, Any]:
        """Repeats the launch on copies of its memory, which begin as `start_of` says."""
        with contextlib.ExitStack() as stack:
            copies = {
                address: stack.enter_context(device_memory.uploaded(start_of(storage)))
                for address, storage in self.storages.items()
            }

            def moved(value: Any) -> Any:
                if isinstance(value, tuple):
                    return tuple(map(moved, value))
                if descriptors.is_descriptor(value):
                    return descriptors.with_base(value, SimpleNamespace(data_ptr=lambda: moved(value.base)))
                tensor = descriptors.tensor_in(value)
                base = tensor.untyped_storage().data_ptr() if hasattr(tensor, "untyped_storage") else None
                return copies[base] + tensor.data_ptr() - base if base in copies else value

            launch_with(moved(self.launch.values))
            device_memory.synchronize()
            return {
                address: device_memory.copy_of(copies[address], len(storage.before), self.place)
                for address, storage in self.storages.items()
                if storage.expected is not None
            }

    def blank_unwritten(self, launch_with: Launcher) -> None:
        """The engine blanks an output before a check, so what the kernel leaves alone must be expected blank.

        The same launch on blanked copies shows which elements those are.
        """
        results = self.outputs_from(
            lambda one: one.before.new_full(one.before.shape, 0xFF) if one.is_output else one.before, launch_with
        )
        for storage in self.storages.values():
            if storage.is_output and storage.expected is not None:
                untouched = storage.bits(results[storage.address]) == -1
                storage.bits(storage.expected).masked_fill_(untouched, -1 if storage.access == "out" else 0)
                storage.written_bytes = (len(untouched) - int(untouched.count_nonzero())) * storage.dtype.itemsize

    def measure_terms(self, launch_with: Launcher) -> None:
        """A sum's rounding error follows the size of its terms, which its result hides where they cancel."""
        results = self.outputs_from(
            lambda one: one.before if one.is_output else sensitivity.nudged(one.before, one.dtype), launch_with
        )
        for address, result in results.items():
            storage = self.storages[address]
            if storage.expected is not None and storage.dtype.is_floating_point and storage.dtype.itemsize > 1:
                storage.term_size = sensitivity.term_size(storage.elements(storage.expected), storage.elements(result))

    def expect_eager(self) -> None:
        """The function returns the outputs in the order of the arguments, or a dictionary of them by name."""
        written = [one for one in self.tensors if one.name in self.written]
        outputs = [one for one in written if self.storages[one.storage].expected is not None]
        results = self.eager
        if not isinstance(results, dict):
            listed = list(results) if isinstance(results, (tuple, list)) else [results]
            results = dict(zip((one.name for one in outputs), listed, strict=False))
        if set(results) != {one.name for one in outputs}:
            raise Unsupported(f"{self.reference} must return {', '.join(one.name for one in outputs)}")
        for output in outputs:
            storage, tensor = self.storages[output.storage], output.value
            assert storage.expected is not None
            view = storage.elements(storage.expected).as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
            view.copy_(results[output.name].detach().reshape(tensor.shape))
