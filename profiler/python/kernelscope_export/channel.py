"""Lines of JSON to and from `kernelscope optimize`, over its Unix socket."""

from __future__ import annotations

import json
import os
import socket
from pathlib import Path

from .settings import Json


class Channel:
    def __init__(self, path: Path) -> None:
        self.socket, self.unread = socket.socket(socket.AF_UNIX), b""
        # An address holds only about a hundred bytes, so it goes through a descriptor of the directory.
        directory = os.open(path.parent, os.O_PATH)
        try:
            self.socket.connect(f"/proc/self/fd/{directory}/{path.name}")
        finally:
            os.close(directory)

    def send(self, message: Json) -> None:
        self.socket.settimeout(None)
        self.socket.sendall(json.dumps(message).encode() + b"\n", socket.MSG_NOSIGNAL)

    def receive(self, seconds: float | None) -> Json | None:
        """Nothing if none came in that time. Raises ConnectionError once the command has hung up."""
        self.socket.settimeout(seconds)
        while b"\n" not in self.unread:
            try:
                received = self.socket.recv(1 << 16)
            except (BlockingIOError, TimeoutError):
                return None
            if not received:
                raise ConnectionError
            self.unread += received
        line, _, self.unread = self.unread.partition(b"\n")
        return dict(json.loads(line))

    def close(self) -> None:
        self.socket.close()
