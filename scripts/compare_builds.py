#!/usr/bin/env python3
"""Show that a build breaks no script: save what every command prints, and compare that with an earlier build's.

  compare_builds.py save BINARY OUT_DIR [--data DIR]
  compare_builds.py compare OLD_DIR NEW_DIR [--allow-additions] [--show-text] [--except REGEX]

JSON, CSV, exit codes and the text of --inductor are promised to scripts, so a difference in them fails. Other text is
for people: its differences are counted, and printed on request.
"""

import argparse
import csv
import difflib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
NOT_INPUTS = re.compile(r"\.(md|tsv|png|py|cpp)$|/(LICENSES|hooks|inductor_best_configs)/|CASES\.json|\.torch\.json")
ON_ANY_INPUT = ["summary --json", "kernels --json", "memory --json", "compare --json", "report -o OUT"]
ON_A_TRACE = [
    "summary",
    "summary --csv",
    "summary --json --wall-ms 5 --peak-gbps 1000",
    "summary --inductor --runs 3 --wall-ms 4",
    "kernels",
    "kernels --csv",
    *(f"kernels --json --group-by {key}" for key in ("category", "operator", "shapes", "stream")),
    "slices --top 200",
    "slices --json",
    "slices --csv",
    "operators",
    "operators --json",
    "operators --json --bottom-up",
    "memory",
    "cut --to-ms 1 -o OUT",
]
ON_A_RUN = ["compare", "compare --markdown", "compare --lists 2", "compare --json --lists 2"]
TRACE_PAIRS = [
    "traces/block_before.json.gz traces/block_after.json.gz",
    "traces/block_before.json.gz traces/block_before_again.json.gz",
    "traces/gpt2_train_eager.json.gz traces/gpt2_train_inductor.json.gz",
    "public/hta/diff/control.json.gz public/hta/diff/test.json.gz",
    "public/tracelens/h100_qwen.json.gz public/tracelens/mi300_qwen.json.gz",
    "cases/last_step_lost_kernels/before.json cases/last_step_lost_kernels/after.json",
    *(f"whatif/encoder_{n}.json.gz whatif/encoder_{n}.after.json.gz" for n in ("gemm_large", "graphs", "host")),
]
RUN_PAIRS = [
    "runs/triton_old runs/triton_new",
    "runs/inductor_old.log runs/inductor_new.log",
    "runs/inductor_old.mm.json runs/inductor_new.mm.json",
    "public/nvbench/ref.json.gz public/nvbench/cmp.json.gz",
]
ON_A_PAIR = ["", "--json", "--markdown", "--json --fail-above 5"]
OTHERS = [
    "kernels traces/block_before.json.gz --json --with traces/block_raw.csv",
    "kernels traces/block_before.json.gz --csv --with traces/block_details.csv",
    "kernels traces/gpt2_train_inductor.json.gz --json --with runs/gpt2_train.all_configs.txt",
    "kernels traces/gpt2_train_eager.json.gz --json --filter gemm --top 3 --device 0",
    "summary traces/gpt2_train_eager.json.gz --json --step 3",
    "summary traces/gpt2_train_eager.json.gz --json --step missing",
    "summary traces/gpt2_train.module_profile.json.gz --inductor --runs 100 --wall-ms 3.976",
    "summary missing.json",
    "init missing.cu",
]
# These measure, so only the names and types of their fields can be compared.
MEASURING = [
    "devices --json",
    "tune suite --backend cpu --only pointwise --no-cache --json",
    "bench suite --backend cpu -p --json",
]


class Outcome(NamedTuple):
    code: int
    stdout: str
    stderr: str
    written: str


def run(binary: Path, data: Path, command: str) -> Outcome:
    # A command can end before its entry in the cache is written.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        output = Path(scratch) / "output"
        private = dict.fromkeys(("KERNELSCOPE_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), scratch)
        words = [str(output) if word == "OUT" else word for word in command.split()]
        done = subprocess.run([binary, *words], cwd=data, env=os.environ | private, capture_output=True, check=False)
        texts = (done.stdout, done.stderr, output.read_bytes() if output.exists() else b"")
        return Outcome(done.returncode, *(text.decode(errors="replace").replace(scratch, "") for text in texts))


def save(binary: Path, out: Path, data: Path) -> int:
    inputs = sorted(str(path.relative_to(data)) for path in data.rglob("*") if not NOT_INPUTS.search(str(path)))
    outcomes: dict[str, Outcome] = {}

    def run_all(commands: list[str]) -> None:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            outcomes.update(zip(commands, pool.map(lambda command: run(binary, data, command), commands), strict=True))

    def on(paths: list[str], commands: list[str]) -> list[str]:
        return [f"{command} {path}" for path in paths for command in commands]

    run_all(on(inputs, ON_ANY_INPUT))
    traces = [path for path in inputs if outcomes[f"summary --json {path}"].code == 0]
    runs = [path for path in inputs if outcomes[f"compare --json {path}"].code == 0]
    run_all(on(traces, ON_A_TRACE) + on(runs, ON_A_RUN) + OTHERS + MEASURING)
    run_all(on(TRACE_PAIRS, [f"diff {flags}".strip() for flags in ON_A_PAIR]))
    run_all(on(RUN_PAIRS, [f"compare {flags}".strip() for flags in [*ON_A_PAIR, "--json --lists 2"]]))
    out.mkdir(parents=True, exist_ok=True)
    (out / "outcomes.json").write_text(json.dumps(outcomes))
    print(f"saved {len(outcomes)} commands on {len(inputs)} inputs")
    return 0


def outline(value: Any) -> Any:
    """The fields of a document without their values. A null may be any type on another run."""
    if isinstance(value, dict):
        return {key: outline(item) for key, item in value.items() if key not in ("best", "params")}
    return "value" if not isinstance(value, list) else [outline(item) for item in value[:1] if isinstance(item, dict)]


def differences(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, str, str]]:
    """Each as what happened, to which field, and the values. A whole number that became a real one has changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (("added", f"{path}.{key}", "") for key in new if key not in old)
        for key in old:
            yield from (
                differences(old[key], new[key], f"{path}.{key}") if key in new else [("lost", f"{path}.{key}", "")]
            )
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield "changed", f"len({path})", f"{len(old)} -> {len(new)}"
        for first, second in zip(old, new, strict=False):
            yield from differences(first, second, f"{path}[]")
    elif old != new or type(old) is not type(new):
        yield "changed", path, f"{old!r:.200} -> {new!r:.200}"


def promised(command: str, outcome: Outcome) -> dict[str, Any]:
    """What a script may rely on."""
    result: dict[str, Any] = {"exit_code": outcome.code}
    if "--json" in command and outcome.stdout:
        document = json.loads(outcome.stdout)
        result["json"] = outline(document) if command in MEASURING else document
    elif "--csv" in command:
        # Columns go by position, since scripts also count them.
        result["csv"] = [dict(enumerate(row)) for row in csv.reader(io.StringIO(outcome.stdout))]
    elif "--inductor" in command:
        result["lines"] = outcome.stdout.splitlines()
    elif command.startswith("cut") and outcome.written:
        result["written"] = json.loads(outcome.written)
    return result


def for_people(command: str, outcome: Outcome) -> list[str]:
    is_promised = re.search("--json|--csv|--inductor|^cut", command)
    return (outcome.stderr if is_promised else outcome.stdout + outcome.stderr + outcome.written).splitlines()


def compare(old_directory: Path, new_directory: Path, allow_additions: bool, show_text: bool, known: str | None) -> int:
    old, new = (
        {command: Outcome(*fields) for command, fields in json.loads((folder / "outcomes.json").read_text()).items()}
        for folder in (old_directory, new_directory)
    )
    found: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
    reworded = 0
    for command, before in old.items():
        name = command.split()[0]
        if known and re.search(known, command):
            continue
        if command not in new:
            found["lost", name, "the whole command"][command] = ""
            continue
        for what, field, values in differences(promised(command, before), promised(command, new[command])):
            found[what, name, field].setdefault(command, values)
        texts = for_people(command, before), for_people(command, new[command])
        reworded += texts[0] != texts[1]
        if show_text:
            sys.stdout.writelines(f"{line}\n" for line in difflib.unified_diff(*texts, command, "", n=0, lineterm=""))
    for (what, name, field), commands in sorted(found.items()):
        command, values = next(iter(commands.items()))
        print(f"{what}: {name} {field}, in {len(commands)}" + (f"\n    {command}: {values}" if what != "added" else ""))
    print(f"{len(old)} commands: {len(found)} kinds of difference for scripts; {reworded} texts for people differ")
    return int(any(what != "added" or not allow_additions for what, _, _ in found))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    actions = parser.add_subparsers(dest="action", required=True)
    saving, comparing = actions.add_parser("save"), actions.add_parser("compare")
    saving.add_argument("binary", type=Path)
    saving.add_argument("out", type=Path)
    saving.add_argument("--data", type=Path, default=os.environ.get("KERNELSCOPE_SHARED", ROOT.parent / "shared"))
    comparing.add_argument("old", type=Path)
    comparing.add_argument("new", type=Path)
    comparing.add_argument("--allow-additions", action="store_true", help="new fields and last columns do not fail")
    comparing.add_argument("--show-text", action="store_true", help="print the differences in text for people")
    comparing.add_argument("--except", dest="known", metavar="REGEX", help="leave out commands with known corrections")
    options = parser.parse_args()
    if options.action == "compare":
        return compare(options.old, options.new, options.allow_additions, options.show_text, options.known)
    if not options.data.is_dir():
        parser.error(f"{options.data}: expected the directory of recordings")
    return save(options.binary.resolve(), options.out, options.data.resolve())


if __name__ == "__main__":
    sys.exit(main())
