"""Every command's JSON agrees with its published schema, and has no member that the schema lacks."""

import json
import os
import subprocess
import unittest
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
SAMPLES, DATA = ROOT / "resources/samples", ROOT / "tests/data"
SHARED = Path(os.environ.get("KERNELSCOPE_SHARED", ROOT.parent / "shared"))


def command_lines():
    traces = [*SAMPLES.glob("*.json.gz"), DATA / "quirks/truncated.json", DATA / "csv/nsight.csv"]
    for trace in traces:
        for command in ("summary", "steps", "path", "whatif", "kernels", "lines", "slices", "operators", "memory"):
            yield [command, trace]
    for command in ("summary", "path", "whatif"):
        yield [command, SAMPLES / "simulated_job"]
    for directory in ("watch_v1", "optimize_v1", "optimize_v2"):
        yield ["summary", DATA / "formats" / directory]
    for report in SHARED.glob("clinic/kernels.ncu-rep.zst"):
        yield ["lines", report, "--kernel", "."]
    yield ["diff", SAMPLES / "block_before.json.gz", SAMPLES / "block_after.json.gz"]
    yield ["compare", SAMPLES / "gemm_old.json", SAMPLES / "gemm_new.json", "--lists", "2"]
    yield ["compare", SAMPLES / "suite.json"]
    yield ["sql", traces[0], "SELECT * FROM launches", "--limit", "5"]
    yield ["sql", traces[0], "--schema"]
    yield ["bench", "gemm", "--backend", "cpu", "--configs", "new", "-k", "-p"]
    yield ["tune", "gemm", "--backend", "cpu", "--configs", "new"]
    yield ["devices"]
    yield ["doctor"]


def run(words):
    return json.loads(subprocess.check_output(["kernelscope", *words], stderr=subprocess.DEVNULL))


def closed(schema):
    """The published ones allow more members, since later releases may add some."""
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    for inner in [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]:
        closed(inner)
    if "items" in schema:
        closed(schema["items"])
    return schema


class Schemas(unittest.TestCase):
    def test_outputs_agree(self):
        for words in command_lines():
            with self.subTest(words=words):
                validator = jsonschema.Draft202012Validator(closed(run(["schema", words[0]])))
                validator.validate(run([*words, "--json", "--max-items", "12"]))

    def test_every_command_with_json_has_one(self):
        manual = subprocess.check_output(["kernelscope", "manual"], text=True)
        names = [section.split()[0] for section in manual.split(".SS \\&")[1:] if "\\-\\-json\\fR" in section]
        self.assertGreater(len(names), 15)
        for name in names:
            jsonschema.Draft202012Validator.check_schema(run(["schema", name]))

    def test_a_wrong_document_is_refused(self):
        validator = jsonschema.Draft202012Validator(run(["schema", "lines"]))
        self.assertFalse(validator.is_valid({"lines": [{"line": "7"}], "truncated": False, "cut": []}))
        self.assertTrue(validator.is_valid({"lines": [{"line": 7}], "truncated": False, "cut": []}))
