"""Times programs that take turns on one GPU, so that its drift is the same for all of them."""

import json
import math
import os
import random
import statistics
import subprocess
import time

ROUNDS = 15
STUDENT_T = 2.14  # Two-sided 95%, for that many rounds.


class Run:
    """A program that prints its results, and then times its step for each line that it reads."""

    def __init__(self, *command, **variables):
        start, pipe = time.perf_counter(), subprocess.PIPE
        arguments = [*map(str, command), "--turns"]
        self.process = subprocess.Popen(arguments, env=os.environ | variables, stdin=pipe, stdout=pipe, text=True)
        self.printed = json.loads(self.process.stdout.readline())
        self.start_s = time.perf_counter() - start
        self.steps_us = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def take_turn(self):
        print(file=self.process.stdin, flush=True)
        self.steps_us.append(float(self.process.stdout.readline()))

    def step_us(self):
        return statistics.mean(self.steps_us)


def take_turns(*runs):
    order = random.Random(0)
    for run in runs:
        run.take_turn()  # This one only warms the GPU up.
        run.steps_us.clear()
    for _ in range(ROUNDS):
        for run in order.sample(runs, len(runs)):
            run.take_turn()


def saving_us(slower, faster):
    """The mean over the rounds, and its margin."""
    savings = [one - other for one, other in zip(slower.steps_us, faster.steps_us, strict=True)]
    return statistics.mean(savings), STUDENT_T * statistics.stdev(savings) / math.sqrt(len(savings))
