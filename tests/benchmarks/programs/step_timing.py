"""A program's own measure of its step."""

import itertools
import statistics
import time

import torch


def time_steps(step, seconds):
    """The median, and a margin that is half the range of the medians of the run's last three quarters."""
    marks, end = [], time.perf_counter() + seconds
    while time.perf_counter() < end or len(marks) < 10:
        marks.append(torch.cuda.Event(enable_timing=True))
        marks[-1].record()
        step()
    torch.cuda.synchronize()
    steps_us = [1e3 * begin.elapsed_time(end) for begin, end in itertools.pairwise(marks)]
    size = len(steps_us) // 4
    quarters = [statistics.median(steps_us[at * size : (at + 1) * size]) for at in (1, 2, 3)]
    return {"step_us": statistics.median(steps_us[size:]), "margin_us": (max(quarters) - min(quarters)) / 2}
