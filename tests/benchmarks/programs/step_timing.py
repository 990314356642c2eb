"""A program's own measure of its step."""

import itertools
import statistics
import time

import torch


def median_step_us(step, seconds):
    """Of the run's last three quarters."""
    marks, end = [], time.perf_counter() + seconds
    while time.perf_counter() < end or len(marks) < 10:
        marks.append(torch.cuda.Event(enable_timing=True))
        marks[-1].record()
        step()
    torch.cuda.synchronize()
    steps_us = [1e3 * begin.elapsed_time(end) for begin, end in itertools.pairwise(marks)]
    return statistics.median(steps_us[len(steps_us) // 4 :])
