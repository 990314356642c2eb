"""Kernelscope from Python: read a trace, ask it questions, and mark the steps of a program that is being recorded."""

from ._command import Error
from ._files import Comparison, File, Finding, Rows, compare, open
from ._marks import recording, step

__all__ = ["Comparison", "Error", "File", "Finding", "Rows", "compare", "open", "recording", "step"]
