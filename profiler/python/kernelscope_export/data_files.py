"""Buffers' contents, named by content, so that one kernel's output and the next one's input are one file."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

from . import background

_PIECE_BYTES = 8 << 20


class DataFiles:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.saved_bytes = 0
        self.staging = bytearray(1)  # Kept, since touching fresh pages costs more than the transfer.

    def on_host(self, data: Any) -> memoryview:
        import torch

        if len(data) > len(self.staging):
            self.staging = bytearray(len(data))
        torch.frombuffer(self.staging, dtype=torch.uint8)[: len(data)].copy_(data)
        return memoryview(self.staging)[: len(data)]

    def save(self, data: Any) -> str:
        """`data` is a tensor of bytes. Returns the file's name in the workload."""
        contents = self.on_host(data)
        pieces = [contents[start : start + _PIECE_BYTES] for start in range(0, len(contents), _PIECE_BYTES)]
        hashing = [background.start(hashlib.sha256, piece) for piece in pieces]
        digests = b"".join(result().digest() for result in hashing)
        name = f"data/{hashlib.sha256(digests).hexdigest()[:20]}.bin"
        path = self.directory / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(contents)
            self.saved_bytes += len(contents)
        return name
