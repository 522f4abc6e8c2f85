"""Text for loops over all elements of a tensor or a buffer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ...ir.types import is_tensor
from .text import joined

STEPS = "%zero = arith.constant 0 : index %one = arith.constant 1 : index"


def size(name: str, source: str, kind: Any, dimension: int) -> str:
    """Lines that define `%name` as one size of `%source`."""
    return f"""
        %{name}_at = arith.constant {dimension} : index
        %{name} = {"tensor" if is_tensor(kind) else "memref"}.dim %{source}, %{name}_at : {kind}"""


def sizes(source: str, kind: Any) -> str:
    """Lines that define `%source_0` and so on as the sizes of `%source`."""
    return "".join(size(f"{source}_{each}", source, kind, each) for each in range(kind.rank))


def read(name: str, source: str, kind: Any, indices: Iterable[str]) -> str:
    """The line that defines `%name` as one element of `%source`."""
    access = "tensor.extract" if is_tensor(kind) else "memref.load"
    return f"%{name} = {access} %{source}[{', '.join(indices)}] : {kind}"


def read_index(name: str, source: str, kind: Any, indices: Iterable[str]) -> str:
    """`read` for signless integers or indices. It defines `%name` as an index."""
    if str(kind.element_type) == "index":
        return read(name, source, kind, indices)
    return f"""{read(f"{name}_bits", source, kind, indices)}
        %{name} = arith.index_cast %{name}_bits : {kind.element_type} to index"""


def allocated(name: str, kind: Any, size_of: Callable[[int], str]) -> str:
    """The line that defines a new tensor or buffer. `size_of` names each dynamic size."""
    dynamic = filter(kind.is_dynamic_dim, range(kind.rank))
    make = "tensor.empty" if is_tensor(kind) else "memref.alloc"
    return f"\n%{name} = {make}({', '.join(map(size_of, dynamic))}) : {kind}"


def empty(name: str, kind: Any, like: dict[int, tuple[str, Any, int]]) -> str:
    """Lines that define a new tensor or buffer. `like` says where each size is from."""
    dynamic = [each for each in range(kind.rank) if kind.is_dynamic_dim(each)]
    sizes = "".join(size(f"{name}_{each}", *like[each]) for each in dynamic)
    return sizes + allocated(name, kind, lambda each: f"%{name}_{each}")


def nest(index: str, ends: Sequence[str], carried: Mapping[str, Any], body: str) -> str:
    """Loops that count `%{index}0` and so on from 0 to each of `ends`. They need `STEPS`.

    A `carried` value `x` starts as `%x_start` and ends as `%x_end`, and `body` makes `%x_new` of
    `%x_old`.
    """
    ends, kinds = ends or ["%one"], joined("#", carried.values())
    before = ["start", *(f"before{depth}" for depth in range(1, len(ends))), "old"]
    after = ["end", *(f"after{depth}" for depth in range(1, len(ends))), "new"]
    for depth, end in reversed(list(enumerate(ends))):
        arguments = joined(f"%#_{before[depth + 1]} = %#_{before[depth]}", carried)
        body = f"""
            {joined(f"%#_{after[depth]}", carried)} = scf.for %{index}{depth} = %zero to {end}
                step %one iter_args({arguments}) -> ({kinds}) {{
              {body}
              scf.yield {joined(f"%#_{after[depth + 1]}", carried)} : {kinds}
            }}"""
    return body


def generic(
    name: str,
    inputs: dict[str, Any],
    output: tuple[str, Any],
    body: str,
    *,
    rank: int,
    along: int | None = None,
) -> str:
    """A `linalg.generic` over `rank` dimensions, whose result, if it has one, is `%name`.

    `inputs` and `output` give names and types. One of a lower rank lacks the dimension `along`,
    and if that is the output it is a reduction. `body` has the indices as `%i0` and so on, the
    element of `%x` as `%x_here`, and defines `%element`.
    """
    out, kind = output
    operands = [*inputs.items(), output]
    every = joined("d#", range(rank))
    fewer = joined("d#", (each for each in range(rank) if each != along))
    maps = (f"affine_map<({every}) -> ({every if t.rank == rank else fewer})>" for _, t in operands)
    iterators = (
        "reduction" if i == along and kind.rank < rank else "parallel" for i in range(rank)
    )
    ins = f"ins({joined('%#', inputs)} : {joined('#', inputs.values())})" if inputs else ""
    head, tail = (f"%{name} =", f"-> {kind}") if is_tensor(kind) else ("", "")
    used = [each for each in range(rank) if f"%i{each}" in body]
    indices = joined("%i# = linalg.index # : index", used, "\n")
    return f"""
        {head} linalg.generic {{
          indexing_maps = [{", ".join(maps)}], iterator_types = [{joined('"#"', iterators)}]
        }} {ins} outs(%{out} : {kind}) {{
        ^body({", ".join(f"%{each}_here: {t.element_type}" for each, t in operands)}):
          {indices}
          {body}
          linalg.yield %element : {kind.element_type}
        }} {tail}"""
