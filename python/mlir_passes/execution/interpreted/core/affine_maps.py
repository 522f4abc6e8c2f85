"""Affine maps and integer sets as Python functions, of integers or of arrays of them."""

from __future__ import annotations

import ast
import copy
import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import Undefined

_PARTS = re.compile(r"(?:affine_\w+<)?\((.*?)\)(?:\[(.*?)\])? (?:->|:) \((.*)\)>?")
# Each of these has the precedence that MLIR gives the word.
_OPERATORS = {"floordiv": "//", "mod": "%", "ceildiv": "@"}

Linear = tuple[tuple[int, ...], int]
"""A factor for each dimension and symbol, and a constant."""


def _positive(divisor: Any) -> Any:
    if np.any(divisor <= 0):
        raise Undefined(f"divides by {np.min(divisor)}, and an affine divisor must be positive")
    return divisor


class _Divisions(ast.NodeTransformer):
    """Spells out `ceildiv`, and checks each divisor that is not a positive constant."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, ast.FloorDiv | ast.Mod | ast.MatMult):
            return node
        if not (isinstance(node.right, ast.Constant) and node.right.value):
            node.right = ast.Call(ast.Name("positive", ast.Load()), [node.right], [])
        if not isinstance(node.op, ast.MatMult):
            return node
        negated = ast.UnaryOp(ast.USub(), node.left)
        return ast.UnaryOp(ast.USub(), ast.BinOp(negated, ast.FloorDiv(), node.right))


class AffineMap:
    """An affine map. An integer set is one whose results say if each constraint holds."""

    def __init__(self, text: str) -> None:
        parts = _PARTS.fullmatch(text)
        assert parts, text
        dimensions, symbols, self.results = (
            [*filter(None, (p or "").split(", "))] for p in parts.groups()
        )
        self.dimensions, self.symbols = len(dimensions), len(symbols)
        self._names = dimensions + symbols
        self.positions = tuple(
            dimensions.index(r) if r in dimensions else None for r in self.results
        )
        """For each result, the dimension that it is, or else `None`."""

    @functools.cached_property
    def evaluate(self) -> Callable[..., tuple[Any, ...]]:
        """Takes the dimensions and then the symbols. Python's integers do not wrap in it."""
        return self._function(self.expressions)

    def overflows(self, *operands: Any) -> Any:
        """Whether a sum or a product on the way does not fit an `index`, as it must."""
        found: Any = False
        for value in self._intermediates(*operands):
            found = found | (value < -(1 << 63)) | (value >= 1 << 63)
        return found

    @functools.cached_property
    def expressions(self) -> list[ast.expr]:
        """Each result in Python's syntax, in which `@` stands for `ceildiv`."""
        texts = (re.sub("|".join(_OPERATORS), lambda m: _OPERATORS[m[0]], r) for r in self.results)
        return [ast.parse(text, mode="eval").body for text in texts]

    @functools.cached_property
    def _intermediates(self) -> Callable[..., tuple[Any, ...]]:
        nodes = [node for each in self.expressions for node in ast.walk(each)]
        found: list[ast.expr] = [n for n in nodes if isinstance(n, ast.BinOp | ast.UnaryOp)]
        # MLIR subtracts by adding a product with -1.
        differences = (n for n in nodes if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Sub))
        return self._function(found + [ast.UnaryOp(ast.USub(), n.right) for n in differences])

    def _function(self, expressions: list[ast.expr]) -> Callable[..., tuple[Any, ...]]:
        parts = (ast.unparse(_Divisions().visit(copy.deepcopy(each))) for each in expressions)
        code = f"lambda {', '.join(self._names)}: ({''.join(f'{part}, ' for part in parts)})"
        # MLIR printed the text, with no names in it but those of dimensions and symbols.
        return eval(code, {"positive": _positive})  # type: ignore[no-any-return]

    @functools.cached_property
    def linear(self) -> list[Linear] | None:
        """Each result as a sum of multiples, if all of them are."""
        if any(re.search(r"div|mod|\* [(ds]", result) for result in self.results):
            return None
        count = len(self._names)
        constants = self.evaluate(*[0] * count)
        units = [self.evaluate(*(int(i == j) for j in range(count))) for i in range(count)]
        return [(tuple(unit[n] - c for unit in units), c) for n, c in enumerate(constants)]


affine_map = functools.lru_cache(4096)(AffineMap)
"""Reads a map or a set as MLIR prints it, with or without `affine_map<>` around it."""
