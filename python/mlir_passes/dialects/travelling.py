"""Taking what is defined in this process to another."""

from __future__ import annotations

import contextlib
import pickle
from typing import Any, NamedTuple

from ..host import host_named, host_of
from ..host.worker.jobs import dumps
from ..ir.defined.table import dialects_in, dialects_of, install
from ..ir.meanings import meanings
from ..ir.walk import find
from ..model.ir import IR

_arrived: list[Any] = []
"""The dialects of the host's own `dialects.ext` that have been sent here."""


class Definitions(NamedTuple):
    """The pickles of the dialects, and those of the `@semantics` by their roots."""

    dialects: list[bytes]
    meanings: dict[str, bytes]


def pack_definitions(package: str, op: IR | None = None) -> Definitions:
    """All that is defined for one host. What cannot be sent is left, unless `op` needs it."""

    def packed(root: str, value: object) -> bytes | None:
        try:
            return dumps(value)
        except TypeError as error:
            if op is None or find(op, root):
                error.add_note(f"That is in the definition of {root!r}.")
                raise
        return None

    dialects = {
        each.name: each for each in dialects_of(host_named(package)) if not each.is_registered
    }
    dialects |= dialects_in(op.operation.context) if op is not None else {}
    return Definitions(
        [data for name, each in dialects.items() if (data := packed(f"{name}.*", each))],
        {root: data for root, each in meanings.items() if (data := packed(root, each))},
    )


def install_definitions(definitions: Definitions) -> None:
    """Defines it all here, so that `new_context` loads it."""
    # A file of `--load` may not be importable by its name. The command then loads it itself.
    for data in definitions.dialects:
        with contextlib.suppress(ImportError):
            dialect = pickle.loads(data)
            (_arrived.append if dialect.is_registered else install)(dialect)
    for root, data in definitions.meanings.items():
        with contextlib.suppress(ImportError):
            meanings[root] = pickle.loads(data)


def load_registered(context: Any) -> None:
    """Loads those of `dialects.ext` that the sender's context had, unless a set-up has done so."""
    for each in _arrived:
        if each.name not in dialects_in(context):
            with context, host_of(context).ir.Location.unknown():
                each.view.load()
