"""One product's search: Inductor's likeliest configs, the rest of its list, and a descent from the best."""

from __future__ import annotations

import contextlib
import functools
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .product_kinds import kind_of
from .settings import Json

Submit = Callable[[str, str, str], Future[None]]
_FIRST_CONFIGS = 4
# Compiling is the cost, so a search goes on only while its leader is within this factor of the time to beat.
_NEAR_FOR_LIST, _NEAR_FOR_DESCENT = 1.15, 1.03
_LEAST_STEP = 0.01  # Of a descent.
_SAMPLES, _DUEL_SAMPLES = 9, 30
# Both round a sum of 32 bits, but cuBLAS may add the parts of a split one in the narrow type.
_TOLERANCES = {"torch.float16": 4e-3, "torch.bfloat16": 2e-2, "torch.float32": 1e-4}


def _module_of(caller: Any) -> tuple[str, str, str]:
    return caller.bmreq.module_cache_key, caller.bmreq.module_path, caller.bmreq.kernel_name


def _kernel_in(key: str, path: str, name: str) -> Any:
    from torch._inductor.codecache import PyCodeCache

    return getattr(PyCodeCache.load_by_key_path(key, path), name)


def compile_module(key: str, path: str, name: str) -> None:
    """Into Triton's cache. It needs no GPU."""
    _kernel_in(key, path, name).precompile(warm_cache_only=True)


@contextlib.contextmanager
def lowering() -> Iterator[None]:
    """Inductor generates a template only as part of a graph, for which an empty one will do."""
    import torch
    from torch._inductor.graph import GraphLowering
    from torch._inductor.virtualized import V

    with V.set_graph_handler(GraphLowering(torch.fx.symbolic_trace(lambda: ()))):
        yield


def _load(directory: Path, operand: Json) -> Any:
    import torch

    path = directory / operand["file"]
    memory = torch.from_file(str(path), size=path.stat().st_size, dtype=torch.uint8).cuda()
    return memory.view(getattr(torch, operand["type"])).as_strided(operand["shape"], operand["strides"])


@functools.cache
def _cache_filler() -> Any:
    import torch

    return torch.zeros(torch.cuda.get_device_properties().L2_cache_size // 2, dtype=torch.int32, device="cuda")


def _sample(calls: list[Callable[[], Any]], rounds: int) -> list[list[float]]:
    """In turn, each with a cold cache. The GPU first waits, so that no time holds a wait for the host."""
    import torch

    cycles_for_a_launch = 300_000
    marks: list[list[Any]] = [[] for _ in calls]
    for _ in range(rounds):
        torch.cuda._sleep(cycles_for_a_launch * len(calls))
        for call, own in zip(calls, marks, strict=True):
            own.append([torch.cuda.Event(enable_timing=True) for _ in range(2)])
            _cache_filler().max()
            own[-1][0].record()
            call()
            own[-1][1].record()
    torch.cuda.synchronize()
    return [[round(1e3 * begin.elapsed_time(end), 3) for begin, end in own] for own in marks]


@dataclass
class _Entrant:
    config: Json
    caller: Any = None
    compiled: Future[None] | None = None
    call: Callable[[], Any] | None = None  # Once it is known to be right.
    facts: Json = field(default_factory=dict)  # As a run file has them.

    @property
    def us(self) -> float:
        return float(statistics.median(self.facts["samples_us"]))


class ProductRace:
    def __init__(self, directory: Path, product: Json) -> None:
        import torch

        self.product = product
        self.operands = [_load(directory, operand) for operand in product["operands"]]
        self.take_settings()
        library = functools.partial(getattr(torch, product["operator"]), *self.operands, **product["scalars"])
        self.expected = library()
        self.result_of_template = torch.empty_like(self.expected)
        self.library = _Entrant({}, call=library)
        self.time([self.library], _SAMPLES)
        device = torch.cuda.get_device_properties()
        bytes_in_a_us = 2 * device.memory_clock_rate / 1e3 * device.memory_bus_width / 8
        self.fused_us = product["fusable_bytes"] / product["calls"] / bytes_in_a_us
        self.us_to_beat = self.library.us + self.fused_us

        self.kind = kind_of(product, self.operands, self.expected)
        self.space = self.kind.space
        self.contenders = self.space.contenders(self.kind.listed)
        self.entrants: list[_Entrant] = []
        self.round: list[_Entrant] = []
        self.us_before_descent: float | None = None
        self.is_settled = False

    def take_settings(self) -> None:
        import torch

        torch.backends.cuda.matmul.fp32_precision = self.product["precision"]
        torch.backends.cudnn.benchmark = self.product["cudnn_benchmark"]

    def leader(self) -> _Entrant | None:
        return min((one for one in self.entrants if one.call is not None), key=lambda one: one.us, default=None)

    def untried(self, configs: list[Json]) -> list[Json]:
        tried = [one.config for one in self.entrants]
        return [config for at, config in enumerate(configs) if config not in tried + configs[:at]]

    def next_configs(self) -> list[Json]:
        leader = self.leader()
        if not self.entrants:
            is_worth_it = self.us_to_beat >= self.product["least_us"]
            return self.untried(self.contenders)[:_FIRST_CONFIGS] if is_worth_it else []
        if leader is None or leader.us > _NEAR_FOR_LIST * self.us_to_beat:
            return []
        if rest := self.untried(self.contenders):
            return rest
        has_stalled = self.us_before_descent is not None and leader.us > (1 - _LEAST_STEP) * self.us_before_descent
        if has_stalled or leader.us > _NEAR_FOR_DESCENT * self.us_to_beat:
            return []
        self.us_before_descent = leader.us
        return self.untried(self.space.neighbours(leader.config))

    def begin_round(self, submit: Submit, has_time: bool) -> None:
        configs = self.next_configs()
        self.is_settled = not configs
        self.round = [_Entrant(config) for config in configs if has_time]
        for entrant in self.round:
            entrant.caller = self.kind.template_with(entrant.config)
            if entrant.caller is not None:
                entrant.compiled = submit(*_module_of(entrant.caller))

    def finish_round(self) -> bool:
        """False if there was none."""
        self.take_settings()
        for entrant in self.round:
            try:
                self.check(entrant)
            except Exception as error:
                entrant.facts = {"status": "compile", "message": f"{type(error).__name__}: {str(error)[-500:]}"}
        self.time([one for one in self.round if one.call is not None], _SAMPLES)
        self.entrants += self.round
        return bool(self.round)

    def check(self, entrant: _Entrant) -> None:
        if entrant.compiled is None:
            raise ValueError("Inductor cannot generate it")
        entrant.compiled.result()
        call = entrant.caller.bmreq.make_run_fn(*self.operands, out=self.result_of_template)
        self.result_of_template.fill_(float("nan"))
        call()
        launcher = _kernel_in(*_module_of(entrant.caller)).launchers[0]
        entrant.facts = {
            "registers": launcher.n_regs,
            "spills": launcher.n_spills,
            "shared_bytes": launcher.shared,
            "blocks": self.space.blocks(entrant.config),
            "threads": 32 * entrant.config["num_warps"],
        }
        if self.agrees():
            entrant.call = call
        else:
            entrant.facts |= {"status": "wrong", "message": f"its result differs from that of {self.kind.library}"}

    def agrees(self) -> bool:
        """A sum's error follows the size of its terms, for which the largest results of its row stand."""
        is_tf32 = self.expected.element_size() == 4 and self.product["precision"] == "tf32"
        tolerance = _TOLERANCES["torch.float16" if is_tf32 else str(self.expected.dtype)]
        allowed = tolerance * self.expected.abs().nan_to_num(0, 0).amax(self.kind.columns_axis, keepdim=True)
        is_near = (self.result_of_template - self.expected).abs() <= allowed
        return bool((is_near | (self.result_of_template == self.expected)).all())

    @staticmethod
    def time(entrants: list[_Entrant], rounds: int) -> None:
        calls = [one.call for one in entrants if one.call is not None]
        for entrant, samples in zip(entrants, _sample(calls, rounds) if calls else (), strict=True):
            entrant.facts |= {"status": "ok", "verified": True, "samples_us": samples}

    def result(self) -> Json:
        """A race's winner is flattered by having won, so it is timed afresh against the library."""
        leader = self.leader()
        if leader is not None:
            self.take_settings()
            self.time([self.library, leader], _DUEL_SAMPLES)
        moved = sum(one.numel() * one.element_size() for one in (*self.operands[-2:], self.expected))
        work = {"bytes": moved, "flops": self.kind.flops}
        library = self.kind.library
        configs = [{"name": library, "params": {}, "baseline": True, "chosen": True} | work | self.library.facts]
        for one in sorted(self.entrants, key=lambda one: one is not leader):
            name = " ".join(f"{key}={value}" for key, value in one.config.items())
            lists = ["Inductor's"] if one.config in self.kind.listed else []
            fate = {"dropped_in_round": 1} if one is not leader and one.call is not None else {}
            configs.append({"name": name, "params": one.config, "lists": lists} | work | one.facts | fate)
        case = {"kernel": self.product["name"], "kind": self.kind.category, "reference": library, "configs": configs}
        return {"name": self.product["name"], "settled": self.is_settled, "fused_us": self.fused_us, "case": case}
