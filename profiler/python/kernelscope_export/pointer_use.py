"""Which of a kernel's pointer arguments it reads and writes, from its Triton IR."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_VALUE = r"%[\w.$-]+(?:#\d+)?"
_STATEMENT = re.compile(rf"^\s*(?:({_VALUE})(?::\d+)?[^=]*=\s*)?\"?([a-z]+\.[\w.]+)(.*)")
_READS = re.compile(r"tt\.(load|atomic_|descriptor_(load|gather|reduce))")
_WRITES = re.compile(r"tt\.(store|atomic_|descriptor_(store|scatter|reduce))")


@dataclass
class PointerUse:
    """Positions among the arguments that the cubin takes."""

    read: set[int] = field(default_factory=set)
    written: set[int] = field(default_factory=set)
    complete: bool = True  # False if some access could not be traced to an argument.


def trace_pointers(ir: str) -> PointerUse:
    use = PointerUse()
    header = re.search(r"^\s*tt\.func public .*$", ir, re.MULTILINE)
    if header is None:
        return PointerUse(complete=False)
    parameters = re.findall(rf"({_VALUE}): (!tt\.(?:ptr|tensordesc))?", header.group())
    origins = {name: {index} for index, (name, is_pointer) in enumerate(parameters) if is_pointer}

    for line in ir[header.end() :].splitlines():
        statement = _STATEMENT.match(line)
        if statement is None:
            continue
        result, operation, rest = statement.groups()
        operands = re.findall(_VALUE, rest)
        sources: set[int] = set()
        if _READS.match(operation) or _WRITES.match(operation):
            targets = origins.get(operands[0], set())
            use.complete = use.complete and bool(targets)
            use.read |= targets if _READS.match(operation) else set()
            use.written |= targets if _WRITES.match(operation) else set()
        elif operation in ("scf.for", "scf.while"):
            # A pointer that a loop carries stays within the argument that it started in.
            for position, (inner, start) in enumerate(re.findall(rf"[(,] ?({_VALUE}) = ({_VALUE})", rest)):
                origins[inner] = origins[f"{result}#{position}"] = origins.get(start, set())
                sources |= origins[inner]
        elif operation in ("tt.call", "tt.elementwise_inline_asm", "tt.extern_elementwise"):
            use.complete = use.complete and not any(origins.get(operand) for operand in operands)
        else:
            sources = sources.union(*(origins.get(operand, set()) for operand in operands))
        if result:
            origins[result] = sources
    return use
