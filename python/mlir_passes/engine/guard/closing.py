"""Freeing what the guard has kept, without leaving a link to it."""

from __future__ import annotations

import gc
from typing import Any

from ...host.changing.freeing import handles_in
from ...host.changing.handles import track
from ...host.changing.links import Use, is_among, source_of
from ...host.changing.mutators import call_with_guard
from .graveyard import placeholder
from .guard import Guard
from .wording import located


def settle(guard: Guard) -> None:
    """Frees what the pass has dropped, before native code runs that must not come across it."""
    for cursor in guard.cursors:
        cursor.forget()
    guard.forget_point()
    _update_tables(guard)
    dropped = [root for root in guard.detached if guard.is_dropped(root)]
    for root in dropped:
        if guard.links.captures(guard.detached[root].op):
            guard.graveyard.disconnect(guard.detached[root].op)
    for root in dropped:
        op = guard.detached[root].op
        if guard.links.outside_uses(op) or handles_in(guard.host, op):
            continue
        if guard.has_inner_uses(op):
            guard.bury(op)
        else:
            del guard.detached[root]


def check_links(guard: Guard) -> None:
    """Raises now what `close` would: a link from the live IR to what is not part of it."""
    # Only a block that has moved can leave a link into the graveyard, which may be large.
    mistake = call_with_guard(None, _cut_stray_uses, guard, guard.may_have_strays)
    guard.may_have_strays = False
    if mistake:
        raise guard.error(*mistake)


def close(guard: Guard, has_failed: bool) -> None:
    """Ends the pass. A link from live IR to what must be freed is cut, and raised as its mistake.

    If the pass has failed anyway, nothing is raised. After either, what it erased or dropped lasts
    as long as the guard, which a traceback holds, so that a debugger can show the pass's variables.
    """
    if not (guard.opened or guard.detached or guard.may_have_strays):
        return
    mistake = _cut_stray_uses(guard, True)
    never_erased = {id(detached.owner) for detached in guard.detached.values()}
    _cut_detached(guard, has_failed or mistake is not None)
    _update_tables(guard)
    if guard.opened:
        guard.opened.close(never_erased)
    if not has_failed:
        if mistake:
            raise guard.error(*mistake)
        guard.detached.clear()
        guard.opened = guard.shortcuts = None


def _update_tables(guard: Guard) -> None:
    while guard.tables:
        guard.tables.popitem()[1].catch_up(guard.ir, guard.graveyard)


def _used(user: Any, position: int) -> Any:
    """The operand at this position, or the successor, which are numbered after those."""
    count = len(user.operands)
    return user.operands[position] if position < count else user.successors[position - count]


def _cut_stray_uses(guard: Guard, with_graveyard: bool) -> tuple[str, str] | None:
    """Cuts the links between one piece of IR and another, but for those that detached IR makes."""
    links = guard.links
    uses = [use for detached in guard.detached.values() for use in links.outside_uses(detached.op)]
    if guard.opened and with_graveyard:
        uses += links.outside_uses(guard.opened.op)
    if guard.may_have_strays:
        uses += links.captures(guard.root) + links.outside_uses(guard.root)
    mistake = None
    for use in uses:
        root = links.roots(use[0])[0]
        if root not in guard.detached and root != links.roots(_used(*use))[0]:
            mistake = mistake or _explain(guard, use)
            _cut(guard, use)
    return mistake


def _explain(guard: Guard, use: Use) -> tuple[str, str]:
    used = _used(*use)
    source = source_of(guard.host, used)
    is_result = is_among(used, source.results)
    what = f"left {located(use[0])} using {'' if is_result else 'a part of '}{located(source)}"
    detached = guard.detached.get(guard.links.roots(used)[0])
    if detached and detached.how != "module":
        around = "" if detached.op == source else f" inside {located(detached.op)}"
        return f"{what}{around}, which {detached.story}", detached.advice
    if guard.is_erased(used):
        return f"{what}, which was erased", "move that part out before erasing the rest"
    return f"{what}, which is in another module", "clone or move that too, and use the copy"


def _cut(guard: Guard, use: Use) -> None:
    """Gives an operation a harmless operand or successor of its own."""
    user, position = use
    operands, before = user.operands, guard.ir.InsertionPoint(user)
    if position < len(operands):
        types = [operands[position].type]
        operands[position] = placeholder(guard.ir, types, user.location, before).results[0]
    else:
        user.successors[position - len(operands)] = before.block


def _cut_detached(guard: Guard, has_failed: bool) -> None:
    """Cuts the links that detached IR makes. A pass that succeeds may keep such IR."""
    links, detached = guard.links, guard.detached
    capturing = {root for root in detached if links.captures(detached[root].op)}
    going = {root for root in capturing if detached[root].how == "built"}
    if not has_failed and not all(map(guard.is_dropped, capturing - going)):
        gc.collect()  # Perhaps only garbage holds it, which could outlast the values that it uses.
    going.update(filter(guard.is_dropped, detached))
    kept = (_used(*use) for root in capturing - going for use in links.captures(detached[root].op))
    cuts_all = has_failed or any(guard.is_erased(v) or links.roots(v)[0] in going for v in kept)
    for root in list(detached) if cuts_all else going:
        op = detached[root].op
        if detached[root].how == "module":
            for use in links.captures(op):
                _cut(guard, use)
        elif root in capturing or guard.has_inner_uses(op):
            guard.bury(op)
    for each in detached.values():
        if not links.captures(each.op):
            track(handles_in(guard.host, each.op), each.owner)
