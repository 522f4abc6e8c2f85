"""Pass IDs, and running a range of a pipeline.

Every pass and registered pipeline of the loaded host has an ID here: `passes.CSE`,
`passes.CANONICALIZE(top_down=False)`. An ID is a `str` that holds the pass's text.
"""

from __future__ import annotations

import collections.abc as _abc
import typing as _typing

from .engine import context as _context
from .engine import ids as _ids
from .engine import run as _run
from .model import targets as _targets

if _typing.TYPE_CHECKING:
    from .model.ir import IR
    from .model.items import Item
    from .model.targets import Target

__all__ = ["available", "pipeline"]

_Op = _typing.TypeVar("_Op", bound="IR")


def pipeline(
    op: _Op,
    passes: Item | _abc.Iterable[Item] | None = None,
    *,
    from_: Target | None = None,
    to: Target | None = None,
    after: Target | None = None,
    before: Target | None = None,
    instruments: _abc.Iterable[_typing.Any] = (),
    **keyword: Target | None,
) -> _Op:
    """Runs a range of a pipeline on `op`, in place, and returns `op`.

    `from_` and `to` include their step, and `after` and `before` exclude it, so `to=x` followed by
    `after=x` is the whole pipeline. `**{"from": x}` is the same as `from_=x`.

    Args:
        op: A module, an operation or an op view.
        passes: A list of items, pipeline text, a `Pipeline` or a registered name. By default it is
            `PassContext.current().pipeline`, which is `lower-to-llvm` unless it was set.
        instruments: Instruments for this run, after those of the `PassContext`.

    Raises:
        PipelineError: The pipeline or the range is wrong. The IR is unchanged.
        PassFailure: A pass failed or left invalid IR.
    """
    ends = _targets.Ends(_targets.range_start(from_, keyword), to, after, before)
    chosen = _context.PassContext.current().pipeline if passes is None else passes
    _run.run_pipeline(op, chosen, ends=ends, instruments=instruments)
    return op


def available() -> list[_ids.PassID]:
    """The ID of every pass and pipeline of the loaded host, and of those registered from Python.

    The list is sorted, and follows later imports. `help()` on an ID describes it.
    """
    return [_ids.PassID(name) for name in _ids.all_names()]


def __getattr__(name: str) -> _ids.PassID:
    if name.startswith("_") or not name.isupper():
        hint = "" if name.startswith("_") else f"; pass IDs are in capitals: {name.upper()}"
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}{hint}")
    return _ids.resolve(name)


def __dir__() -> list[str]:
    return [*__all__, *_ids.identifiers()]
