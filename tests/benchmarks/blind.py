#!/usr/bin/env python3
"""Record programs whose authors knew nothing of Kernelscope, and hold what it says against their answers."""

import csv
import json
import subprocess
import sys
from pathlib import Path

from own_programs import output, run_checks
from stalls import Stalls

SETS = Path(__file__).parent / "blind"


def answers_of(name):
    with (SETS / name / "answers.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def agrees(found, answer):
    """An answer may allow several kinds and lines, or belong to no line."""
    if found is None:
        return answer["kind"] == "healthy"
    is_on_line = answer["lines"] == "-" or str(found.get("line")) in answer["lines"].split(",")
    return found["kind"] in answer["kind"].split(",") and is_on_line


def judged(subject, found, answer):
    right = agrees(found, answer)
    said = found and (found["kind"], found.get("line"))
    print(f"{'right' if right else 'WRONG'} {subject}: {said}, for {answer['kind']} {answer['lines']}", flush=True)
    return right


class Blind(Stalls):
    def command_for(self, source):
        if source.suffix == ".py":
            return [sys.executable, source]
        built = self.work / source.stem
        output("nvcc", "-O2", "-g", "-lineinfo", "-arch=native", source, "-o", built, "-lcublas", "-lcufft")
        return [built]

    def record_source(self, source):
        """Its trace, and what it printed."""
        trace = self.work / f"{source.stem}.json.zst"
        return trace, output("timeout", 60, self.program, "record", "-o", trace, "--", *self.command_for(source))

    def is_right(self, source, answer):
        try:
            trace, printed = self.record_source(source)
        except subprocess.CalledProcessError as error:
            print(f"WRONG {source.name}: it ended with {error.returncode}", flush=True)
            return False
        own = json.loads(printed.splitlines()[-1])
        found = json.loads(output(self.program, "summary", trace, "--json"))
        steps, mean_us = found["loop"]["steps"], found["loop"]["mean_step_us"]
        right = int(answer["least_steps"]) <= steps <= int(answer["most_steps"]) and found["limit"] == answer["limit"]
        print(
            f"{'right' if right else 'WRONG'} {source.name}: {steps} steps of {mean_us:.0f} us, limit {found['limit']};"
            f" its author has {own['steps']} of {own['mean_step_us']:.0f} us, {answer['limit']}",
            flush=True,
        )
        return right

    def score(self, name):
        answers = answers_of(name)
        right = sum(self.is_right(SETS / name / answer["program"], answer) for answer in answers)
        self.report(right >= 0.9 * len(answers), f"{name}: {right} of {len(answers)} get their loop and their limit")

    def first(self):
        self.score("first")

    def second(self):
        self.score("second")

    def third(self):
        self.score("third")

    def first_finding(self, source):
        try:
            trace, _ = self.record_source(source)
        except subprocess.CalledProcessError as error:
            return {"kind": f"exit code {error.returncode}"}
        return next(iter(self.ask("summary", trace)["findings"]), None)

    def score_lines(self, name):
        right = sum(
            judged(answer["program"], self.first_finding(SETS / name / answer["program"]), answer)
            for answer in answers_of(name)
        )
        self.report(right >= 8, f"{name}: {right} of 10 get their cause and their line")

    def lines_first(self):
        self.score_lines("lines_first")

    def lines_second(self):
        self.score_lines("lines_second")

    def lines_third(self):
        self.score_lines("lines_third")

    def kernels_first(self):
        answers = answers_of("kernels_first")
        files = {"report": {}, "samples": {}}
        for program in sorted({answer["program"] for answer in answers}):
            source = SETS / "kernels_first" / program
            command = self.command_for(source)
            kernels = [answer["kernel"] for answer in answers if answer["program"] == program]
            only = "--kernel-name=regex:" + "|".join(kernels)
            files["report"][program] = self.counted(source.stem, len(kernels), only, *command, 1)
            files["samples"][program] = self.sampled(source.stem, *command)[0]
        for way, least in (("report", 8), ("samples", 6)):
            right = accused = 0
            for answer in answers:
                causes = self.inside(files[way][answer["program"]], answer["kernel"])["causes"]
                right += judged(f"{way}, {answer['kernel']}", next(iter(causes), None), answer)
                accused += answer["kind"] == "healthy" and bool(causes)
            self.report(
                right >= least and not accused, f"{way}: {right} of 10 are right; {accused} healthy are accused"
            )


if __name__ == "__main__":
    names = ["first", "second", "third", "lines_first", "lines_second", "lines_third", "kernels_first"]
    sys.exit(run_checks(Blind, names, __doc__))
