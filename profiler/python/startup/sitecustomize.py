"""Python imports this at start-up, because `kernelscope export` or `record` puts its directory on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys


def start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path.append(os.path.dirname(here))
    from kernelscope_export import install

    install()

    # This file hides the user's own of the same name.
    others = [entry for entry in sys.path if os.path.abspath(entry) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


start()
