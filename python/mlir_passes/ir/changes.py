"""Has the IR changed?"""

from __future__ import annotations

from ..host import host_of
from ..model.ir import IR


def fingerprint(op: IR, *, is_clone: bool = False) -> int:
    """A hash of the bytecode, which holds locations too, without the order of a value's uses.

    Bytecode records that order, and a pass that tries something and rolls it back disturbs it.
    Cloning puts it straight, which `is_clone` says has just been done.
    """
    host = host_of(op)
    root = host.operation(op)
    return host.backend.fingerprint(root if is_clone else root.clone(ip=False).operation)


def outline_fingerprint(op: IR) -> int:
    """Like `fingerprint` without locations and large constants, so quick for a model's weights."""
    flags = {"large_elements_limit": 64, "use_local_scope": True, "assume_verified": True}
    return hash(op.operation.get_asm(**flags))
