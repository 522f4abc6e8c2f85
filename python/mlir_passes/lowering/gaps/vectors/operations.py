"""Vector operations that `convert-vector-to-llvm` leaves."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from ....host import host_of
from ....ir.attributes import attributes_of
from ....ir.editing import create_like
from ....ir.types import is_memref
from ....ir.walk import find
from ....rewriting.pattern import pattern
from ....rewriting.schedules import transform
from ...building.text import constant, emit, emit_all, rewrite, run
from . import contractions

_ACCESSES = "load store maskedload maskedstore scatter"
_SCHEDULE = """
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op) {
        transform.apply_patterns to %root {
          transform.apply_patterns.vector.PATTERNS
        } : !transform.any_op
        transform.yield
      }
    }"""
_SCANS = _SCHEDULE.replace("PATTERNS", "lower_scan")
_PRODUCTS = _SCHEDULE.replace("PATTERNS", 'lower_contraction lowering_strategy = "outerproduct"')


def _row_of(vector: Any) -> Any:
    """The type that is left after one index."""
    if vector.rank == 1:
        return vector.element_type
    get = host_of(vector).ir.VectorType.get
    return get(vector.shape[1:], vector.element_type, scalable=vector.scalable_dims[1:])


def _has_rows(vector: Any) -> bool:
    return vector.rank > 1 and not vector.scalable_dims[0]


def _poison(name: str, vector: Any) -> str:
    return f"%{name} = ub.poison : {vector}\n"


@pattern(*(f"vector.{name}" for name in _ACCESSES.split()))
def access_by_rows(op: Any) -> Any:
    """Makes an access of several dimensions into one for each row."""
    ir = host_of(op).ir
    operands = list(op.operands)
    base = next((at for at, each in enumerate(operands) if is_memref(each.type)), None)
    vectors = [at for at, each in enumerate(operands) if isinstance(each.type, ir.VectorType)]
    kind = (op.results[0] if op.results else operands[vectors[-1]]).type
    if base is None or not _has_rows(kind) or operands[base].type.element_type == kind:
        return None
    rank, is_scatter = operands[base].type.rank, op.operation.name == "vector.scatter"
    if rank < kind.rank and not is_scatter:
        return None
    moving, row = base + 1 + rank - kind.rank, _row_of(kind)
    rows = emit(_poison("result", kind), kind, base=operands[base]) if op.results else None
    for k in range(kind.shape[0]):
        parts = operands.copy()
        for at in vectors:
            whole, part = operands[at].type, _row_of(operands[at].type)
            text = f"%result = vector.extract %rows[{k}] : {part} from {whole}"
            parts[at] = emit(text, part, rows=operands[at])
        if not is_scatter:  # Its rows have indices of their own.
            text = f"%k = arith.constant {k} : index %result = arith.addi %start, %k : index"
            parts[moving] = emit(text, "index", start=operands[moving])
        attributes = attributes_of(op)
        if k and not is_scatter:
            attributes.pop("alignment", None)  # It is a promise about the first row.
        for loaded in create_like(op, parts, [row] * len(op.results), attributes).results:
            text = f"%result = vector.insert %row, %rows[{k}] : {row} into {kind}"
            rows = emit(text, kind, row=loaded, rows=rows)
    return rows if op.results else ()


def _position(op: Any, dynamic: list[Any], vector: Any) -> tuple[list[str], dict[str, Any]] | None:
    """The indices as text, and their values by name; `None` if LLVM can do with them.

    There only the innermost dimension is a vector, and the others are arrays with constant indices.
    """
    unknown = host_of(op).ir.ShapedType.get_dynamic_size()
    static = list(op.attributes["static_position"])
    if unknown not in static[: vector.rank - 1] or not _has_rows(vector):
        return None
    names = [f"p{at}" for at, index in enumerate(static) if index == unknown]
    indices = [f"%p{at}" if index == unknown else str(index) for at, index in enumerate(static)]
    return indices, dict(zip(names, dynamic, strict=True))


def _is_row(k: int, index: str) -> str:
    return f"""
        %k{k} = arith.constant {k} : index
        %is{k} = arith.cmpi eq, {index}, %k{k} : index"""


def _pick(name: str, index: str, vector: Any) -> str:
    """Lines that define `%name` as the row of `%rows` at `index`, and each row as `%row0` on."""
    row = _row_of(vector)
    if not index.startswith("%"):
        return f"%{name} = vector.extract %rows[{index}] : {row} from {vector}\n"
    text = _poison("pick0", row)
    for k in range(vector.shape[0]):
        after = name if k + 1 == vector.shape[0] else f"pick{k + 1}"
        text += f"""{_is_row(k, index)}
            %row{k} = vector.extract %rows[{k}] : {row} from {vector}
            %{after} = arith.select %is{k}, %row{k}, %pick{k} : {row}
            """
    return text


@pattern("vector.extract")
def extract_any_row(op: Any) -> Any:
    """Selects among all rows."""
    rows, *dynamic = op.operands
    if (found := _position(op, dynamic, rows.type)) is None:
        return None
    ((first, *rest), values), kind = found, op.results[0].type
    text = _pick("row" if rest else "result", first, rows.type)
    if rest:
        text += (
            f"%result = vector.extract %row[{', '.join(rest)}] : {kind} from {_row_of(rows.type)}"
        )
    return emit(text, kind, rows=rows, **values)


@pattern("vector.insert")
def insert_any_row(op: Any) -> Any:
    """Selects, for each row, between the old one and the new."""
    part, rows, *dynamic = op.operands
    if (found := _position(op, dynamic, rows.type)) is None:
        return None
    ((first, *rest), values), vector, row = found, rows.type, _row_of(rows.type)
    text, new = _pick("old", first, vector), "%new" if rest else "%part"
    if rest:
        text += f"%new = vector.insert %part, %old[{', '.join(rest)}] : {part.type} into {row}\n"
    if not first.startswith("%"):
        text += f"%result = vector.insert {new}, %rows[{first}] : {row} into {vector}"
    else:
        names = ["rows", *(f"rows{k}" for k in range(1, vector.shape[0])), "result"]
        for k in range(vector.shape[0]):
            text += f"""
                %kept{k} = arith.select %is{k}, {new}, %row{k} : {row}
                %{names[k + 1]} = vector.insert %kept{k}, %{names[k]}[{k}] : {row} into {vector}"""
    return emit(text, vector, rows=rows, part=part, **values)


@pattern(
    *(f"arith.{name}_extended" for name in ("addui", "subui", "mulsi", "mului")),
    *("math.absi", "math.ctlz", "math.cttz"),
)
def flatten_integer_op(op: Any) -> Any:
    """Computes on one long row, since MLIR lowers these for no more dimensions."""
    ir, kind = host_of(op).ir, op.results[0].type
    if not isinstance(kind, ir.VectorType) or kind.rank < 2 or kind.scalable:
        return None

    def flat(value: Any) -> Any:
        return ir.VectorType.get([math.prod(kind.shape)], value.type.element_type)

    def reshaped(value: Any, to: Any) -> Any:
        return ir.Operation.create("vector.shape_cast", [to], [value]).result

    new = create_like(op, [reshaped(x, flat(x)) for x in op.operands], [*map(flat, op.results)])
    return [reshaped(row, old.type) for row, old in zip(new.results, op.results, strict=True)]


def _shuffled(name: str, source: str, kind: Any, places: Iterable[int]) -> str:
    return f"%{name} = vector.shuffle %{source}, %{source} {list(places)} : {kind}, {kind}\n"


# Before MLIR 22. They would need a pass of LLVM that is off. Their matrices are column-major.
@pattern("vector.flat_transpose")
def flat_transpose(op: Any) -> Any:
    """Shuffles the elements."""
    x, rows, columns = op.operands[0], *(op.attributes[n].value for n in ("rows", "columns"))
    places = (column * rows + row for row in range(rows) for column in range(columns))
    return emit(_shuffled("result", "x", x.type, places), op.results[0].type, x=x)


@pattern("vector.matrix_multiply")
def flat_product(op: Any) -> Any:
    """Sums the products of shuffled vectors."""
    (a, b), kind = op.operands, op.results[0].type
    rows, inner = (op.attributes[name].value for name in ("lhs_rows", "lhs_columns"))
    every = range(kind.shape[0])
    suffix = "f" if isinstance(kind.element_type, host_of(op).ir.FloatType) else "i"
    text = constant("sum0", "0.0" if suffix == "f" else 0, kind) + "\n"
    for k in range(inner):
        text += _shuffled(f"a{k}", "a", a.type, (k * rows + at % rows for at in every))
        text += _shuffled(f"b{k}", "b", b.type, (at // rows * inner + k for at in every))
        text += f"""%term{k} = arith.mul{suffix} %a{k}, %b{k} : {kind}
            %sum{k + 1} = arith.add{suffix} %sum{k}, %term{k} : {kind}
            """
    return emit_all(text, {f"sum{inner}": kind}, {"a": a, "b": b})


def expand_vector_ops(op: Any) -> None:
    """Rewrites scans and products as simpler operations, and lowers masks.

    A product becomes outer products, and so fused multiply-adds of whole rows. MLIR would compute
    each element by itself.
    """
    if find(op, "vector.scan"):
        run(op, transform(_SCANS))
    if find(op, "vector.mask"):  # The stage `deallocate` does that too, where it applies.
        run(op, "func.func(lower-vector-mask)")
    rewrite(op, *contractions.PATTERNS, flat_transpose, flat_product)
    if find(op, "vector.contract"):
        run(op, transform(_PRODUCTS))


def unroll_vector_rows(op: Any) -> None:
    """Gives each row of a vector its own load or store, and a constant index."""
    rewrite(op, access_by_rows, extract_any_row, insert_any_row, flatten_integer_op)
