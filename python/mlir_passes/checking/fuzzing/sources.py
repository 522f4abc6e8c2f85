"""Where programs come from. The same seed and number always give the same one."""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
from dataclasses import dataclass
from random import Random
from typing import Any

from ...host import host_of
from ...ir.defined.table import dialects_in
from ...ir.text import parse
from ...ir.walk import op_counts
from ...lowering.goal import dialect_of
from ...trials.packed import Packed
from .generating.builder import Unfit
from .generating.derived import Derived
from .generating.hints import Hints
from .generating.programs import DIALECTS, RECIPES, Generator, Target
from .mutating import Mutator

_ATTEMPTS = 30


@dataclass(frozen=True)
class Sources:
    """What programs are made from. It can be sent to another process."""

    seed: int
    dialects: tuple[str, ...] = ()
    targets: tuple[Target, ...] = ()
    hints: Hints = Hints()  # noqa: RUF009
    examples: tuple[Packed, ...] = ()
    mutates: bool = True
    """If not, the programs are the examples themselves."""


def operations_of_dialect(context: Any, dialect: str) -> list[str]:
    """Those that the host has Python classes for. Its C API lists none."""
    name = f"{host_of(context).package}.dialects.{dialect}"
    with contextlib.suppress(ImportError):
        importlib.import_module(name)
    classes = vars(sys.modules[name]).values() if name in sys.modules else ()
    names = {getattr(each, "OPERATION_NAME", "") for each in classes if isinstance(each, type)}
    return sorted(filter(context.is_registered_operation, names - {""}))


class Programs:
    """Makes them in a context that has loaded all its dialects."""

    def __init__(self, sources: Sources, context: Any) -> None:
        self._sources, self._context, self._host = sources, context, host_of(context)
        self._example = functools.cache(self._unpack)
        self._names_of = functools.cache(functools.partial(operations_of_dialect, context))

    @functools.cached_property
    def generator(self) -> Generator:
        """It has the recipes of the dialects that were asked for, and of those that we know."""
        sources, context = self._sources, self._context
        named = [name for each in sources.targets for name in (*each.roots, *each.operands) if name]
        named += [name for each in sources.targets for name in each.hints.names]
        named += [*sources.hints.names, *(f"{d}.*" for d in sources.dialects if d not in DIALECTS)]
        wanted = sorted({dialect_of(name) for name in named} - {"*"})
        defined = dialects_in(context)
        derived = Derived(
            context, [defined[d] for d in wanted if d in defined], Random(sources.seed)
        )
        known = [r for r in RECIPES if context.is_registered_operation(r.name)]
        known += derived.recipes
        has_recipe = {each.name for each in known}
        others = {
            n for d in wanted if f"{d}.*" in named and d not in DIALECTS for n in self._names_of(d)
        }
        others |= set(filter(context.is_registered_operation, named))
        known += map(derived.guessed, sorted(others - has_recipe))
        return Generator(known, sources.dialects, sources.targets, sources.hints, derived.types)

    def make(self, number: int) -> Any | None:
        """A valid module, or `None` if many attempts gave none."""
        sources, random = self._sources, Random(f"{self._sources.seed} {number}")
        if not sources.mutates:
            return self._unpack(number)
        if number % 2 == 0 and number // 2 < len(sources.examples):
            return self._unpack(number // 2)
        if not sources.examples or (sources.dialects and number % 4 == 3):
            for _ in range(_ATTEMPTS):
                try:
                    return parse(self.generator.function(random), self._context)
                except self._host.ir.MLIRError:
                    continue
                except Unfit:
                    break
        return self._mutant(random) if sources.examples else None

    def _unpack(self, position: int) -> Any:
        return self._sources.examples[position].unpack_anyhow(self._host, self._context)

    def _mutant(self, random: Random) -> Any:
        sources = self._sources
        positions = random.choices(range(len(sources.examples)), k=2)
        module, count = self._example(positions[0]), random.choice((1, 1, 2, 3, 5))
        donor = self._example(random.choice(positions))
        names = [each.name for each in RECIPES if self._context.is_registered_operation(each.name)]
        for dialect in sorted(set(map(dialect_of, op_counts(donor))) - set(DIALECTS)):
            defined = dialects_in(self._context).get(dialect)
            names += defined.operations if defined else self._names_of(dialect)
        hints = random.choice([sources.hints, *(each.hints for each in sources.targets)])
        for _ in range(_ATTEMPTS):
            mutator = Mutator(self._host.clone(module), donor, names, hints, random)
            with contextlib.suppress(Unfit, ValueError, self._host.ir.MLIRError):
                mutator.focus()
                module, count = parse(mutator.mutate(), self._context), count - 1
            if not count:
                break
        return module
