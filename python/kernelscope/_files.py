"""Files, and what the command says of them."""

from __future__ import annotations

import html
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._command import Error, ask, run

if TYPE_CHECKING:
    import pandas
    import polars

Value = int | float | str | None


@dataclass(frozen=True)
class Finding:
    """Something to fix. Times are microseconds for each step; None is unknown."""

    kind: str
    message: str
    evidence: str
    action: str
    file: str | None
    line: int | None
    step_saving_us: float | None


@dataclass(frozen=True)
class Rows:
    """The result of a query. Its times are nanoseconds."""

    columns: list[str]
    rows: list[list[Value]]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[list[Value]]:
        return iter(self.rows)

    def to_pandas(self) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self.rows, schema=self.columns, orient="row", infer_schema_length=None)


class _Reported:
    def __init__(self, paths: Sequence[str], options: Sequence[str]) -> None:
        self._paths, self._options = paths, options

    def html(self) -> str:
        """The report, as one page that needs no other file."""
        with tempfile.TemporaryDirectory() as directory:
            report = Path(directory, "report.html")
            run(["report", *self._options, f"--output={report}", "--", *self._paths])
            return report.read_text(encoding="utf-8")

    def _repr_html_(self) -> str:
        # In a frame, so that its style stays out of the notebook's.
        page = html.escape(self.html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:600px;border:0;resize:vertical"></iframe>'


class File(_Reported):
    """What `open` returns. `summary` has all that the command prints of it as JSON."""

    def __init__(self, path: str, steps: str | None, launcher: str | None) -> None:
        options = [f"--{name}={value}" for name, value in (("steps", steps), ("launcher", launcher)) if value]
        super().__init__([path], options)
        self._launcher = launcher
        self._command = "summary"
        try:
            self.summary = ask(self._command, options, [path])
        except Error as error:
            # A run or a snapshot has a command of its own, which the refusal names.
            if not (advice := re.search(r"; use `kernelscope (compare|memory)`$", str(error))):
                raise
            self._command = advice[1]
            self.summary = ask(self._command, options, [path])

    @property
    def path(self) -> str:
        return self._paths[0]

    @property
    def verdict(self) -> str:
        """The answer in a sentence or two."""
        return str(self.summary.get("headline") or self.summary["summary"])

    @property
    def findings(self) -> list[Finding]:
        """The largest gain first."""
        names = Finding.__dataclass_fields__
        return [Finding(**{name: found.get(name) for name in names}) for found in self.summary.get("findings", [])]

    def sql(self, query: str) -> Rows:
        """Runs one query in SQLite's dialect. `kernelscope sql FILE --schema` lists the tables."""
        answer = ask("sql", self._options, [self.path, query])
        return Rows(answer["columns"], answer["rows"])

    def __repr__(self) -> str:
        return f"<kernelscope.File {self.path!r}: {self.verdict}>"


class Comparison(_Reported):
    """What `compare` returns."""

    def __init__(self, command: str, paths: Sequence[str], options: Sequence[str]) -> None:
        super().__init__(paths, options)
        self.summary: dict[str, Any] = ask(command, options, paths)

    @property
    def verdict(self) -> str:
        return str(self.summary["headline"])

    def __repr__(self) -> str:
        return f"<kernelscope.Comparison: {self.verdict}>"


def _lasting(path: str | os.PathLike[str], launcher: str | None) -> str:
    """A notebook may change its directory between two questions."""
    return os.path.abspath(path) if not launcher and os.path.exists(path) else os.fspath(path)


def open(path: str | os.PathLike[str], *, steps: str | None = None, launcher: str | None = None) -> File:
    """Opens anything that the command reads, also as HOST:PATH. `steps` and `launcher` are as its options."""
    return File(_lasting(path, launcher), steps, launcher)


def compare(before: File | str | os.PathLike[str], after: File | str | os.PathLike[str]) -> Comparison:
    """Says what changed between two traces, two jobs or two runs. Both are read with the options of the first."""
    first = before if isinstance(before, File) else open(before)
    second = after.path if isinstance(after, File) else _lasting(after, first._launcher)
    return Comparison("compare" if first._command == "compare" else "diff", [first.path, second], first._options)
