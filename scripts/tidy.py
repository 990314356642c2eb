"""Run clang-tidy on the release build's sources, skipping those that have passed as they now are."""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kernelscope-tidy"
# Clang's warnings are errors whatever the build's setting, so that a file that passes here passes in CI.
# Deprecations are left to GCC: Clang reports one inside libstdc++ 12's own stable_sort.
WARNINGS = ["-Werror", "-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]
TIDY = ["clang-tidy-22", "-p", str(BUILD / "tidy"), "--quiet", *(f"--extra-arg={flag}" for flag in WARNINGS)]
# Clang cannot read GCC's precompiled headers. Without them it also sees whether the sources include what they use.
PRECOMPILED = re.compile(r" -fpch-preprocess| -include \S*cmake_pch\.hxx")


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def inputs_by_source() -> dict[Path, list[Path]]:
    """Each source and all that it includes, as Ninja recorded them."""
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "deps"], text=True)
    blocks = [[(BUILD / line.strip()).resolve() for line in block.splitlines()[1:]] for block in listing.split("\n\n")]
    return {inputs[0]: inputs for inputs in blocks if inputs}


def is_ours(source: Path) -> bool:
    return BUILD not in source.parents or source.parent.name == "Unity"


def write_commands() -> list[Path]:
    """Writes the build's commands as Clang can run them. Returns their sources, most of which are batches."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    entries = [entry for entry in entries if is_ours(Path(entry["file"]).resolve())]
    for entry in entries:
        entry["command"] = PRECOMPILED.sub("", entry["command"])
    (BUILD / "tidy").mkdir(exist_ok=True)
    (BUILD / "tidy" / "compile_commands.json").write_text(json.dumps(entries))
    return sorted({Path(entry["file"]).resolve() for entry in entries})


def passes(source: Path, inputs: list[Path]) -> bool:
    # A batch or a moc file names the checkout's path, and holds nothing that its sources do not.
    settings = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
    read = [*filter(Path.exists, settings), *(path for path in inputs if BUILD not in path.parents)]
    stamp = PASSED / hashlib.sha256("".join([*WARNINGS, *map(digest, read)]).encode()).hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run([*TIDY, source], capture_output=True, text=True, check=False)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    inputs = inputs_by_source()
    sources = write_commands()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(source, inputs[source]), sources))
    print(f"clang-tidy: {results.count(False)} of {len(results)} files have findings")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
