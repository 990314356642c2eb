"""Finds and runs the programs. All analysis is theirs, so Python and the terminal give the same answers."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn


class Error(Exception):
    """The command refused a file or a question. The message names the cause."""


def find_program(name: str) -> str:
    """In a wheel it lies inside the package; in a prefix, the package lies in lib/python3/dist-packages."""
    package = Path(__file__).resolve().parent
    for program in (package / "bin" / name, package.joinpath("../../../../bin", name).resolve()):
        if program.is_file():
            return str(program)
    if on_path := shutil.which(name):
        return on_path
    raise Error(f"the {name} program is not beside {package}, and not on PATH")


def run(arguments: Sequence[str]) -> bytes:
    ran = subprocess.run([find_program("kernelscope"), *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    if ran.returncode != 0:
        said = ran.stderr.decode(errors="replace").strip().removeprefix("kernelscope: ")
        raise Error(said or f"kernelscope ended with code {ran.returncode}")
    return ran.stdout


def ask(command: str, options: Sequence[str], words: Sequence[str]) -> dict[str, Any]:
    """`words` are never taken for options, whatever they begin with."""
    answer: dict[str, Any] = json.loads(run([command, "--json", *options, "--", *words]))
    return answer


def become(name: str) -> NoReturn:
    """A recorded program inherits from this process, so what Python changed in it as it started is undone."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    program = find_program(name)
    if os.path.samefile(program, sys.argv[0]):
        sys.exit(f"{name}: the program is missing from this installation; install its wheel again")
    os.execve(program, [program, *sys.argv[1:]], {key: value for key, _, value in entries if key})


def main() -> NoReturn:
    become("kernelscope")


def main_of_window() -> NoReturn:
    become("kernelscope-ui")
