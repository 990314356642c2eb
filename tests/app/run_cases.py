"""Usage: run_cases.py PROGRAM FOLDER. Prints each case of the folder's CASES.json that fails."""

import json
import subprocess
import sys
from pathlib import Path


def failures(program, folder):
    for case in json.loads((folder / "CASES.json").read_text()):
        arguments = [one.format(file=folder / case["file"]) for one in case["command"]]
        result = subprocess.run([program, *arguments, "--json"], capture_output=True, text=True, check=False)
        for expression, expected, tolerance in case["expect"]:
            try:
                found = eval(expression, {"j": json.loads(result.stdout)})
                if found == expected or (tolerance and abs(found - expected) <= tolerance * abs(expected)):
                    continue
            except (ValueError, LookupError, TypeError) as error:
                found = f"{error!r} {result.stderr[:200]}"
            yield f"{case['file']}: {expression} is {found}, not {expected}"


if __name__ == "__main__":
    sys.exit("\n".join(failures(sys.argv[1], Path(sys.argv[2]))) or None)
