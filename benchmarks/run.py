"""Prints the table of benchmarks, in Markdown. Arguments pick areas: `run.py passes edits`."""

from __future__ import annotations

import importlib
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import Row


def rows_of(area: str) -> list[Row]:
    return list(importlib.import_module(f"bench_{area}").measure())


def line(row: Row) -> str:
    unit = "\N{MULTIPLICATION SIGN}" if row.unit == "x" else f" {row.unit}"
    bounds = (("≤", row.at_most), ("≥", row.at_least))
    target = " ".join(f"{sign} {bound:g}{unit}" for sign, bound in bounds if bound is not None)
    target += "" if row.met else " **missed**"
    return f"| {row.name} | {row.value:.3g}{unit} | {target} | {row.detail} |"


def main() -> None:
    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    areas = [path.stem.removeprefix("bench_") for path in files]
    if unknown := set(sys.argv[1:]) - set(areas):
        sys.exit(f"unknown area {', '.join(sorted(unknown))}; choose from {', '.join(areas)}")
    print("| Measurement | Result | Target | Figures |\n|---|---|---|---|")
    for area in sys.argv[1:] or areas:
        # A process for each area, so that none inherits another's heap.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            for row in pool.submit(rows_of, area).result():
                print(line(row), flush=True)


if __name__ == "__main__":
    main()
