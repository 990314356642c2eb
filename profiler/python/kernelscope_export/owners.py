"""What decides a launch's config: Inductor's autotuner, Triton's, or the caller."""

from __future__ import annotations

import re
from typing import Any

from .settings import Json
from .winners import OPTIONS, config_values, inductor_function

CANDIDATES_KEY = "kernelscope_candidates"


class Owner:
    """The owner of a kernel that was compiled by hand and launched directly. It has no other config."""

    kind = ""
    hash = ""
    stated_bytes: float | None = None
    stated_flops: float | None = None

    def chosen(self, kernel: Any) -> Json:
        # Under warp specialisation the metadata has the total, and the module still has what was asked for.
        asked = re.search(r'"ttg.num-warps" = (\d+)', kernel.asm.get("ttgir", ""))
        warps = int(asked[1]) if asked else kernel.metadata.num_warps
        return {"num_warps": warps, "num_stages": kernel.metadata.num_stages}

    def candidates(self) -> list[Json]:
        return []

    def accepts(self, name: str) -> bool:
        """Whether a config of the user's may set this parameter."""
        return False

    def launch(self, config: Json) -> None:
        """Compiles `config`, and calls Triton's launcher with it on the present arguments."""
        raise NotImplementedError


class JitOwner(Owner):
    def __init__(self, function: Any, arguments: tuple[Any, ...], keywords: Json) -> None:
        self.function = function
        self.named = dict(zip(function.arg_names, arguments, strict=False)) | keywords

    def chosen(self, kernel: Any) -> Json:
        constants = [parameter.name for parameter in self.function.params if parameter.is_constexpr]
        given = {name: self.named[name] for name in constants if type(self.named.get(name)) in (int, float, bool)}
        return given | super().chosen(kernel)

    def accepts(self, name: str) -> bool:
        return name in OPTIONS or name in self.function.arg_names

    def launch(self, config: Json) -> None:
        self.function.run(**(self.named | config))


class AutotunerOwner(JitOwner):
    def __init__(self, tuner: Any, arguments: tuple[Any, ...], keywords: Json) -> None:
        super().__init__(tuner, arguments, keywords)
        self.tuner, self.keywords = tuner, keywords

    def chosen(self, kernel: Any) -> Json:
        return config_values(self.tuner.best_config)

    def candidates(self) -> list[Json]:
        return [config_values(config) for config in self.tuner.prune_configs(self.keywords)]

    def launch(self, config: Json) -> None:
        self.tuner.fn.run(**(self.named | config))


class InductorOwner(Owner):
    def __init__(self, tuner: Any, arguments: tuple[Any, ...], keywords: Json) -> None:
        self.tuner, self.arguments, self.keywords = tuner, arguments, keywords
        self.kind = tuner.heuristic_type.name.lower()
        self.hash = tuner.kernel_hash
        gigabytes = tuner.inductor_meta.get("kernel_num_gb")
        self.stated_bytes = round(gigabytes * 1e9) if gigabytes else None
        self.stated_flops = tuner.inductor_meta.get("kernel_flop") or None

    def chosen(self, kernel: Any) -> Json:
        return config_values(self.tuner.launchers[0].config)

    def candidates(self) -> list[Json]:
        compiled = [config_values(result.config) for result in self.tuner.compile_results]
        listed = self.tuner.inductor_meta.get(CANDIDATES_KEY, [])
        # Inductor drops XBLOCK from the configs of a kernel that has no such parameter.
        return compiled + [{name: value for name, value in one.items() if self.accepts(name)} for one in listed]

    def accepts(self, name: str) -> bool:
        return name in OPTIONS or name in self.tuner.fn.arg_names

    def launch(self, config: Json) -> None:
        import triton

        tuner = self.tuner
        result = next((known for known in tuner.compile_results if config_values(known.config) == config), None)
        if result is None:
            inductor_function(tuner)
            constants = {name: value for name, value in config.items() if name not in OPTIONS}
            options = {name: value for name, value in config.items() if name in OPTIONS}
            result = tuner._precompile_config(triton.Config(constants, **options))
        keywords = {name: value for name, value in self.keywords.items() if name != "benchmark_run"}
        result.make_launcher()(*self.arguments, **keywords)
