"""The Python module, on the samples and under `record` and `watch`."""

import html
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import kernelscope

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parents[1] / "resources/samples"


class Reading(unittest.TestCase):
    def test_a_trace_has_a_verdict_and_findings_with_lines(self):
        trace = kernelscope.open(SAMPLES / "slow_training.json.gz")
        printed = subprocess.check_output(["kernelscope", "summary", trace.path], text=True)
        self.assertIn(trace.verdict, printed)
        self.assertEqual(Path(trace.findings[0].file).name, "train.py")
        self.assertEqual((trace.findings[0].kind, trace.findings[0].line), ("garbage_collection", 39))
        self.assertGreater(trace.findings[0].step_saving_us, 0)

    def test_sql_goes_into_both_kinds_of_frame(self):
        rows = kernelscope.open(SAMPLES / "four_streams.json.gz").sql(
            "-- All of them.\nSELECT name, duration_ns, iif(row_number() OVER () > 300, 0.5, NULL) late FROM launches"
        )
        self.assertEqual(len(rows), 324)
        for frame in (rows.to_pandas(), rows.to_polars()):
            self.assertEqual(frame.shape, (324, 3))
            self.assertEqual(frame["late"].sum(), 12)

    def test_two_files_compare(self):
        before = kernelscope.open(SAMPLES / "block_before.json.gz")
        self.assertEqual(kernelscope.compare(before, before).summary["verdict"], "same")
        self.assertEqual(
            kernelscope.compare(before, SAMPLES / "block_after.json.gz").summary["gpu"]["status"], "slower"
        )
        self.assertIn("gemm_new", kernelscope.compare(SAMPLES / "gemm_old.json", SAMPLES / "gemm_new.json").verdict)

    def test_every_kind_of_file_opens_and_shows_in_a_notebook(self):
        with tempfile.TemporaryDirectory() as directory:
            snapshot = Path(directory, "-a <b>.pickle")
            snapshot.write_bytes(pickle.dumps([{"total_size": 5000, "blocks": [{"size": 3000, "state": "inactive"}]}]))
            formats = HERE.parent / "data/formats"
            others = [formats / "watch_v1", formats / "optimize_v2", SAMPLES / "simulated_job", SAMPLES / "suite.json"]
            for path in [snapshot, *others]:
                file = kernelscope.open(path)
                self.assertGreater(len(file.verdict), 20)
                cell = file._repr_html_()
                self.assertEqual(cell.count("<"), 2)
                self.assertIn("</html>", html.unescape(cell))

    def test_the_manuals_example_runs(self):
        example = (HERE.parents[1] / "docs/python.md").read_text().split("```")[1].removeprefix("python")
        printed = subprocess.check_output([sys.executable, "-c", example], cwd=HERE.parents[1], text=True)
        self.assertIn("train.py 39", printed)

    def test_errors_name_their_cause(self):
        with self.assertRaisesRegex(kernelscope.Error, "^--none.json: cannot open"):
            kernelscope.open("--none.json")
        with self.assertRaisesRegex(kernelscope.Error, "no such column: absent"):
            kernelscope.open(SAMPLES / "four_streams.json.gz").sql("SELECT absent FROM launches")


class Marking(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_under(self, command, bounding, *options):
        program = [sys.executable, HERE / "marking_program.py", bounding]
        output = self.directory / "output"
        subprocess.run(["kernelscope", command, "-o", output, *options, "--", *program], check=True)
        return kernelscope.open(output)

    def counts_in(self, trace):
        steps = trace.sql("SELECT count(*) FROM steps WHERE name LIKE 'ProfilerStep#%'").rows[0][0]
        return {"steps": steps} | dict(trace.sql("SELECT name, count(*) FROM launches GROUP BY 1"))

    def test_marks_do_nothing_alone(self):
        with kernelscope.recording(), kernelscope.step():
            self.assertEqual(kernelscope.step()(lambda: 5)(), 5)
        with self.assertRaises(KeyError), kernelscope.recording(), kernelscope.step():
            raise KeyError

    def test_marks_make_the_steps(self):
        counts = self.counts_in(self.run_under("record", "none"))
        self.assertEqual(counts, {"steps": 67, "forward": 134, "backward": 134, "late": 1, "after": 1})

    def test_a_bounded_recording_keeps_what_was_launched_inside(self):
        launcher = ["--launcher", f"env {shutil.which('kernelscope')}"]
        for bounding, options in (("module", []), ("module", launcher), ("calls", ["--bounded"])):
            counts = self.counts_in(self.run_under("record", bounding, *options))
            self.assertEqual(counts, {"steps": 7, "forward": 14, "backward": 14, "late": 1})

    def test_the_profilers_calls_bound_only_on_request(self):
        self.assertEqual(self.counts_in(self.run_under("record", "calls"))["steps"], 67)
        notes = self.run_under("record", "none", "--bounded").summary["notes"]
        self.assertIn("not_bounded", [note["kind"] for note in notes])

    def test_a_watch_saves_what_is_marked(self):
        watch = self.run_under("watch", "module")
        self.assertAlmostEqual(watch.summary["steps"], 67, delta=2)
        (capture,) = [one for one in watch.summary["captures"] if one["kind"] == "requested"]
        counts = self.counts_in(kernelscope.open(Path(watch.path, capture["trace"])))
        self.assertEqual(counts["steps"], 7)
        self.assertGreaterEqual(counts["forward"], 14)

    def test_the_wheels_command_hides_python_from_a_program(self):
        shown = "grep SigIgn /proc/self/status; echo ${LC_CTYPE:-none}"
        command = [sys.executable, "-m", "kernelscope", "record", "-o", self.directory / "t", "--", "sh", "-c", shown]
        environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")}
        _, ignored, locale = subprocess.check_output(command, env=environment, text=True).split()
        self.assertEqual((int(ignored, 16) >> (signal.SIGPIPE - 1) & 1, locale), (0, "none"))
