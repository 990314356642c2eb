"""What the command asks of the exporter. The command has already checked it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    directory: Path
    name: str
    most_bytes: int
    memory_snapshot: bool
    references: dict[str, str]  # By kernel: FUNCTION, MODULE:FUNCTION or FILE.py:FUNCTION.
    searched: frozenset[str] | None = None  # For `optimize`: the only kernels to export, each with a recipe.
    products: Path | None = None  # For `optimize`: where its matrix products go.

    @staticmethod
    def parse(text: str) -> Settings:
        given = json.loads(text)
        directory = Path(given["directory"])
        names = directory / "searched.json"
        searched = frozenset(json.loads(names.read_bytes())) if names.exists() else None
        products = Path(given["products"]) if given.get("products") else None
        return Settings(
            directory,
            given["name"],
            given["most_bytes"],
            given["memory_snapshot"],
            given["references"],
            searched,
            products,
        )

    def extra_configs(self) -> list[Json]:
        """Each has a "list" and a "config". They come in a file, since a variable holds little."""
        configs: list[Json] = json.loads((self.directory / "extra_configs.json").read_text())
        return configs
