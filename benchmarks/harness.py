"""Measuring alternatives side by side, in one process."""

from __future__ import annotations

import gc
import resource
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    """One line of the table. It has a target if `at_most` or `at_least` is set."""

    name: str
    value: float
    detail: str = ""
    """The raw figures behind the value."""
    at_most: float | None = None
    at_least: float | None = None
    unit: str = "x"

    @property
    def met(self) -> bool:
        """Whether the value is within the target."""
        below = self.at_most is None or self.value <= self.at_most
        return below and (self.at_least is None or self.value >= self.at_least)


def compare(
    *runs: Callable[[Any], object], setup: Callable[[], Any] = lambda: None, rounds: int = 15
) -> list[float]:
    """The median seconds of each run.

    The runs take turns, in alternating order and after one round of warming up, so that they see
    the same machine. Each call gets a new `setup()`, whose time does not count.
    """
    samples: list[list[float]] = [[] for _ in runs]
    for number in range(rounds + 1):
        order = list(enumerate(runs))
        for position, run in order if number % 2 else reversed(order):
            argument = setup()
            gc.collect(0)
            start = time.perf_counter()
            run(argument)
            samples[position].append(time.perf_counter() - start)
            del argument
    return [statistics.median(times[1:]) for times in samples]


def peak_bytes() -> int:
    """The most memory that this process has had resident."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, that figure starts from the parent process's.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def duration(seconds: float) -> str:
    """Three digits and a unit."""
    for unit, scale in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def ratio(name: str, numerator: float, denominator: float, **target: float) -> Row:
    """A row that divides one time by another."""
    detail = f"{duration(numerator)} / {duration(denominator)}"
    return Row(name, numerator / denominator, detail, target.get("at_most"), target.get("at_least"))


def arithmetic(operations: int, per_function: int = 100) -> str:
    """Functions of arithmetic. One operation in 100 is a division, one in 10 a duplicate."""
    functions = []
    for number in range(max(1, operations // per_function)):
        lines = [
            f"func.func @f{number}(%a: i32, %b: i32) -> i32 {{",
            "%v0 = arith.addi %a, %b : i32",
        ]
        for i in range(1, per_function - 2):
            position = number * per_function + i
            kind = "divsi" if position % 100 == 25 else ("addi", "muli", "xori")[i % 3]
            if i % 10 == 8:
                lines.append(f"%v{i} = arith.addi %a, %b : i32")
            else:
                other = f"%v{i - 2}" if i % 10 == 9 else "%b" if i % 2 else "%a"
                lines.append(f"%v{i} = arith.{kind} %v{i - 1}, {other} : i32")
        lines += [f"return %v{per_function - 3} : i32", "}"]
        functions.append("\n".join(lines))
    return "\n".join(functions)
