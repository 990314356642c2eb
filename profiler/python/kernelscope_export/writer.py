"""The workload's directory."""

from __future__ import annotations

import atexit
import collections
import contextlib
import hashlib
import json
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from . import description, device_memory
from .capture import Candidate, Capture, Storage
from .data_files import DataFiles
from .history import History, Place, Touch, preceded_by
from .launch import NULL_POINTER, scalar_entry
from .period import repeating_tail
from .settings import Json, Settings

_MOST_LAUNCHES = 1_000_000
_LEAST_PAUSE_SECONDS = 0.1


def _plain(value: Any) -> Any:
    is_number = type(value) in (int, bool) or (type(value) is float and math.isfinite(value))
    return value if is_number else str(value)


class Writer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.claims: dict[int, bool] = {}  # By process: a forked child inherits this object.
        self.buffers: Json = {}
        self.kernels: list[Json] = []
        self.skipped: list[Json] = []
        self.launches: collections.deque[str | None] = collections.deque(maxlen=_MOST_LAUNCHES)
        self.data = DataFiles(settings.directory)
        self.cache_bytes = 0
        # By kernel, then by argument: its buffer, its offset in that, and the bytes from there to the end.
        self.views: dict[str, dict[str, tuple[str, int, int]]] = {}
        self.histories: dict[str, tuple[History, list[Place]]] = {}
        self.lock = threading.RLock()
        self.is_write_due, self.pause_seconds = False, _LEAST_PAUSE_SECONDS

    def complain(self, problem: str) -> None:
        """Any process may; the command prints each problem once."""
        path = self.settings.directory / "problems.txt"
        with contextlib.suppress(OSError), open(path, "a", encoding="utf-8") as file:
            file.write(" ".join(problem.split()) + "\n")

    def claim(self) -> bool:
        """Of several processes, as under torchrun, the first to launch a kernel is the one exported."""
        if os.getpid() not in self.claims:
            try:
                (self.settings.directory / "kernels").mkdir()
                self.claims[os.getpid()] = True
                atexit.register(self.write_at_exit)
            except FileExistsError:
                self.claims[os.getpid()] = False
                if self.settings.searched is None:  # Under `optimize`, the others get its winners.
                    self.complain("Several processes launched Triton kernels; only the first one's were exported.")
        return self.claims[os.getpid()]

    def save_snapshot_at_exit(self, dump: Callable[[str], None]) -> None:
        path = self.settings.directory / "memory_snapshot.pickle"
        atexit.register(lambda: dump(str(path)) if self.claims.get(os.getpid(), not path.exists()) else None)

    def write_soon(self) -> None:
        """`optimize` ends the program without running anything that was left for its exit. Call it with the lock."""

        def write_and_time() -> None:
            with self.lock:
                began = time.monotonic()
                self.write()
                self.pause_seconds = max(_LEAST_PAUSE_SECONDS, 10 * (time.monotonic() - began))
                self.is_write_due = False

        if not self.is_write_due:
            self.is_write_due = True
            timer = threading.Timer(self.pause_seconds, write_and_time)
            timer.daemon = True
            with contextlib.suppress(RuntimeError):  # The interpreter is ending, and writes as it does.
                timer.start()

    def add_recipe(self, recipe: Json, module: str) -> None:
        """For the kernel that is added next."""
        recipe = recipe | {"module": self.store(module.encode(), ".py")}
        path = self.settings.directory / f"kernels/{len(self.kernels)}.recipe.json"
        path.write_text(json.dumps(recipe, allow_nan=False), encoding="utf-8")

    def skip(self, name: str, reason: str) -> None:
        if {"name": name, "reason": reason} not in self.skipped:
            self.skipped.append({"name": name, "reason": reason})

    def count_launch(self, kernel_id: str | None) -> None:
        self.launches.append(kernel_id)

    def note_history(self, kernel_id: str, history: History, arguments: dict[str, Touch]) -> None:
        """The last launch counts: by then the program has tuned its kernels, and reuses its memory as it will go on."""
        places = [
            Place(arguments[name].begin, min(arguments[name].end, arguments[name].begin + room), buffer, offset)
            for name, (buffer, offset, room) in self.views[kernel_id].items()
            if name in arguments
        ]
        self.histories[kernel_id] = history, places

    def store(self, data: bytes, suffix: str) -> str:
        name = f"kernels/{hashlib.sha256(data).hexdigest()[:20]}{suffix}"
        (self.settings.directory / "kernels").mkdir(exist_ok=True)
        (self.settings.directory / name).write_bytes(data)
        return name

    def add(self, capture: Capture) -> str:
        kernel = capture.launch.kernel
        namesakes = sum(known["name"] == kernel.name for known in self.kernels)
        kernel_id = f"{kernel.name}.{namesakes + 1}" if namesakes else str(kernel.name)
        names = {address: f"{kernel_id}/{one.views[0].name}" for address, one in capture.storages.items()}
        storages = capture.storages.values()
        needed = sum(
            len(one.before) * ((one.access in ("in", "inout")) + (one.expected is not None)) for one in storages
        )
        fits = self.data.saved_bytes + needed <= self.settings.most_bytes

        buffers = {names[one.address]: self.buffer_entry(one, fits) for one in storages}
        binaries = [self.binary_entry(capture, one, names, buffers, kernel_id) for one in capture.candidates]
        binaries[0]["chosen"] = True
        arguments = binaries[0]["args"]
        for binary in binaries:
            if binary.get("args") == arguments:
                del binary["args"]
        entry = {
            "name": kernel.name,
            "id": kernel_id,
            "kind": capture.owner.kind or ("gemm" if description.flops(capture) else "triton"),
            "hash": capture.owner.hash,
            "dimensions": description.dimensions(capture),
            "listing": self.store(str(kernel.src.fn.src).encode(), ".py"),
            "bytes": description.moved_bytes(capture),
            "flops": description.flops(capture),
            "args": arguments,
            "binaries": binaries,
        }
        outputs = {
            names[one.address]: {"file": self.data.save(one.expected)} | description.tolerance(capture, one)
            for one in storages
            if fits and one.expected is not None
        }
        if outputs:
            entry["expected"] = {"from": capture.reference, "buffers": outputs}
        elif not fits:
            self.complain(f"{kernel_id} is unverified and runs on random numbers: its data is past --max-gb.")
        self.cache_bytes = device_memory.cache_bytes()
        self.views[kernel_id] = {}
        for view in capture.tensors:
            name, offset = names[view.storage], view.value.data_ptr() - view.storage
            size = buffers[name]["size"] * capture.storages[view.storage].dtype.itemsize
            self.views[kernel_id][view.name] = name, offset, size - offset
        self.buffers.update(buffers)
        self.kernels.append(entry)
        self.write(with_histories=False)  # So that a program that is killed leaves what it had launched.
        return kernel_id

    def buffer_entry(self, storage: Storage, fits: bool) -> Json:
        entry = {"type": description.type_name(storage.dtype), "size": len(storage.before) // storage.dtype.itemsize}
        if storage.access not in ("in", "inout"):
            return entry | {"fill": "zeros"}
        if not fits and storage.dtype.is_floating_point:  # Random indices would fault, so integers are always kept.
            return entry
        return entry | {"fill": {"file": self.data.save(storage.whole(storage.before))}}

    def binary_entry(
        self, capture: Capture, candidate: Candidate, names: dict[int, str], buffers: Json, kernel_id: str
    ) -> Json:
        entry: Json = {"config": {name: _plain(value) for name, value in candidate.config.items()}}
        if candidate.lists:
            entry["lists"] = candidate.lists
        launch = candidate.launch
        if launch is None:
            return entry | {"failure": candidate.failure}
        arguments = [
            description.view_entry(one, capture.storages[one.storage], names[one.storage])
            if one.is_tensor
            else scalar_entry(one)
            for one in launch.arguments()
        ]
        metadata = launch.kernel.metadata
        for scratch in ("global_scratch_size", "profile_scratch_size"):  # Triton adds a pointer for each.
            size = getattr(metadata, scratch, None)
            if size:
                name = f"{kernel_id}/scratch{size * math.prod(launch.grid)}"
                buffers[name] = {"type": "u8", "size": size * math.prod(launch.grid), "fill": "zeros"}
                arguments.append({"buffer": name, "access": "scratch"})
            elif size is not None:
                arguments.append(NULL_POINTER)
        return entry | {
            "file": self.store(launch.kernel.asm["cubin"], ".cubin"),
            "grid": list(launch.grid),
            "block": [32 * metadata.num_warps],
            "shared": metadata.shared,
            "args": arguments,
        }

    def close(self) -> None:
        """Writes for the last time."""
        self.write_at_exit()
        self.claims[os.getpid()] = False

    def write_at_exit(self) -> None:
        if self.claims.get(os.getpid()):  # A forked child may have been born with the lock held.
            with self.lock:
                self.write()

    def write(self, with_histories: bool = True) -> None:
        if not self.claims.get(os.getpid()):
            return
        for kernel in self.kernels:
            if with_histories and kernel["id"] in self.histories:
                kernel["preceded_by"] = preceded_by(*self.histories[kernel["id"]], self.cache_bytes)
        launches = list(self.launches)
        cycle = launches[len(launches) - repeating_tail(launches) :]
        versions = {name: str(getattr(sys.modules.get(name), "__version__", "absent")) for name in ("torch", "triton")}
        workload = {
            "format": "kernelscope-workload",
            "version": 3,
            "name": self.settings.name,
            "about": f"Exported with PyTorch {versions['torch']} and Triton {versions['triton']}.",
            "backend": "cuda",
            "exported": versions | {"skipped": self.skipped},
            "buffers": self.buffers,
            "kernels": self.kernels,
            "order": [kernel_id for kernel_id in cycle if kernel_id is not None],
        }
        partial = self.settings.directory / "workload.partial"
        partial.write_text(json.dumps(workload, indent=1), encoding="utf-8")
        partial.replace(self.settings.directory / "workload.json")
