"""Holds the stack walker against the traceback of the Python that runs this.

usage: walker_test.py PROBE_LIBRARY [SECONDS_OF_STRESS]
"""

import asyncio
import collections
import ctypes
import gc
import json
import os
import random
import subprocess
import sys
import threading
import time
import unittest

LIBRARY, STRESS_SECONDS = sys.argv[1], float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
DEEPEST = 256
probe = ctypes.CDLL(LIBRARY)  # Its calls release the GIL, as PyTorch's do.
probe.probeStart.restype = probe.probeTake.restype = ctypes.c_char_p
obstacle = probe.probeStart(b"")
frames, samples, taking = {}, [], threading.Lock()


def take():
    with taking:
        new = json.loads(probe.probeTake())
        frames.update((number, rest) for number, *rest in new["frames"])
        samples.extend(new["samples"])


def places(stack):
    found = []
    while stack:
        stack, file, function, line = frames[stack]
        found.append((file, function.rsplit(".", 1)[-1], line))
    return found


def compare():
    """Raises unless the walker finds what Python does."""
    stack, line, frame = probe.probeStack(), sys._getframe().f_lineno, sys._getframe(1)
    expected = [(__file__, "compare", line)]
    while frame is not None and len(expected) < DEEPEST:
        expected.append((frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno))
        frame = frame.f_back
    take()
    assert places(stack) == expected, (places(stack), expected)
    return stack


def recurse(depth):
    return recurse(depth - 1) if depth else compare()


def generate(count):
    for _ in range(count):
        yield compare()


def delegate(count):
    yield from generate(count)


def run_fresh_code(number):
    """Its code is freed on return, and the next is as large, so it is likely to lie at the same address."""
    source = "\n" * (number % 7) + f"def f{number % 10}():\n" + "\n" * (number % 5) + f"    compare()\nf{number % 10}()"
    names = {"compare": compare}
    exec(compile(source, f"made{number % 1000:03}.py", "exec"), names)
    names.clear()


def sampled_during(work, wanted):
    """Runs `work` until the main thread's samples have `wanted` among their states and innermost places."""
    seen, deadline = collections.Counter(), time.monotonic() + 60
    while not seen[wanted] and time.monotonic() < deadline:
        samples.clear()
        work()
        take()
        for _, thread, stack, state in samples:
            if thread == os.getpid() and stack:
                seen[state, places(stack)[0][1]] += 1
    return seen


class Walker(unittest.TestCase):
    def test_nothing_is_in_the_way(self):
        self.assertEqual(obstacle, b"")

    def test_calls_of_every_form(self):
        class Built:
            def __init__(self):
                compare()

            @property
            def value(self):
                return compare()

            def __getitem__(self, index):
                return compare()

        async def awaited():
            await asyncio.sleep(0)
            compare()

        for _ in range(100):  # Python specialises what it runs often.
            built = Built()
            _ = built.value, built[0], [compare() for _ in range(2)], sorted([1, 2], key=lambda _: compare())
            list(delegate(2))
            try:
                raise KeyError
            except KeyError:
                compare()
        asyncio.run(awaited())

    def test_distant_lines_and_wide_names(self):
        for name in ("é", "模型", "𠀀"):
            source = (
                f"def {name}():\n" + "    x = 1\n" * 300 + "\n" * 5000 + f"    return max(\n compare(),\n 0)\n{name}()"
            )
            exec(compile(source, f"/{name}/{name}.py", "exec"), {"compare": compare})

    def test_a_module_has_its_class(self):
        class Attention:
            def forward(self):
                return compare()

        caller = frames[Attention().forward()][0]
        self.assertEqual(frames[caller][2].split(".")[-2:], ["Attention", "forward"])

    def test_deep_recursion(self):
        for depth in (1, 200, 900):
            recurse(depth)

    def test_code_at_the_address_of_freed_code(self):
        for number in range(3000):
            run_fresh_code(number)

    def test_samples_say_what_the_thread_does(self):
        def spin():
            for _ in range(2_000_000):
                pass

        def nap():
            time.sleep(0.03)

        def read():
            reading, writing = os.pipe()
            threading.Timer(0.03, os.write, (writing, b"x")).start()
            os.read(reading, 1)

        for work, state in ((spin, "running"), (nap, "asleep"), (read, "in I/O")):
            wanted = (state, work.__name__)
            self.assertIn(wanted, sampled_during(work, wanted))

    def test_a_wait_for_the_gil_goes_on_to_its_holder(self):
        def hold():
            for _ in range(2_000_000):
                pass

        def contend():
            rival = threading.Thread(target=hold)
            rival.start()
            while rival.is_alive():
                for _ in range(100_000):
                    pass

        wanted = ("waiting for the GIL", "hold")
        self.assertIn(wanted, sampled_during(contend, wanted))
        stacks = [[function for _, function, _ in places(stack)] for _, _, stack, _ in samples]
        below = [names[names.index("_bootstrap") + 1 :] for names in stacks if names[:1] == ["hold"]]
        self.assertTrue(all(names[0] == "(another thread, which holds the GIL)" for names in below))
        self.assertTrue(all("contend" in names for names in below))

    def test_a_collection_is_seen(self):
        alive = [[number] for number in range(300_000)]
        wanted = ("running", "(collecting garbage)")
        self.assertIn(wanted, sampled_during(gc.collect, wanted))
        del alive

    def test_python_ends_while_threads_are_in_calls(self):
        program = (
            "import ctypes, sys, threading, time\n"
            "probe = ctypes.CDLL(sys.argv[1]); probe.probeStart(b'')\n"
            "def deep(depth): return deep(depth - 1) if depth else probe.probeForEver()\n"
            "for _ in range(3): threading.Thread(target=deep, args=(600,), daemon=True).start()\n"
            "time.sleep(0.03); sys.exit(7)"
        )
        for _ in range(5):
            self.assertEqual(subprocess.run([sys.executable, "-c", program, LIBRARY], timeout=20).returncode, 7)

    def test_threads_forks_generators_and_freed_code(self):
        failures, deadline = [], time.monotonic() + STRESS_SECONDS

        def work(seed):
            chance = random.Random(seed)
            try:
                for _ in range(20):
                    run_fresh_code(chance.randrange(10**6))
                    recurse(chance.randrange(300))
                    next(delegate(2))
            except AssertionError as error:
                failures.append(error)

        rounds = 0
        while rounds == 0 or time.monotonic() < deadline:
            threads = [threading.Thread(target=work, args=(40 * rounds + index,)) for index in range(40)]
            for thread in threads:
                thread.start()
            if (child := os.fork()) == 0:
                gc.collect()
                os._exit(3)
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 3)
            for thread in threads:
                thread.join()
            samples.clear()
            rounds += 1
            self.assertEqual(failures, [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], failfast=True, warnings="ignore")
