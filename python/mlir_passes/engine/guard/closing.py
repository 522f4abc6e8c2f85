"""Freeing what the guard has kept, without leaving a link to it."""

from __future__ import annotations

import gc
from typing import Any

from ...host.changing.links import Use, is_among, source_of
from ...host.changing.mutators import call_with_guard
from .graveyard import placeholder
from .guard import Guard
from .wording import located


def settle(guard: Guard) -> None:
    """Frees what the pass has dropped, before native code runs that must not come across it."""
    for cursor in guard.cursors:
        cursor.forget()
    _update_tables(guard)
    dropped = [home for home in guard.loose if guard.is_dropped(home)]
    for home in dropped:
        if guard.links.borrowed(guard.loose[home].op):
            guard.graveyard.disconnect(guard.loose[home].op)
    for home in dropped:
        if guard.links.outside_uses(guard.loose[home].op):
            continue
        if guard.is_knotted(guard.loose[home].op):
            guard.bury(guard.loose[home].op)
        else:
            del guard.loose[home]


def check_links(guard: Guard) -> None:
    """Raises now what `close` would: a link from the live IR to what is not part of it."""
    # Only a block that has moved can leave a link into the graveyard, which may be large.
    mistake = call_with_guard(None, _cut_stray_uses, guard, guard.is_tangled)
    guard.is_tangled = False
    if mistake:
        raise guard.error(*mistake)


def close(guard: Guard, has_failed: bool) -> None:
    """Ends the pass. A link from live IR to what must be freed is cut, and raised as its mistake.

    If the pass has failed anyway, nothing is raised. After either, what it erased or dropped lasts
    as long as the guard, which a traceback holds, so that a debugger can show the pass's variables.
    """
    if not (guard.opened or guard.loose or guard.is_tangled):
        guard.remains.close(None)
        return
    mistake = _cut_stray_uses(guard, True)
    never_erased = {id(loose.owner) for loose in guard.loose.values()}
    _cut_loose(guard, has_failed or mistake is not None)
    _update_tables(guard)
    if guard.opened:
        guard.remains.add(guard.opened.close(never_erased))
    guard.remains.close(guard.opened)
    if not has_failed:
        if mistake:
            raise guard.error(*mistake)
        guard.loose.clear()
        guard.opened = None


def _update_tables(guard: Guard) -> None:
    while guard.tables:
        guard.tables.popitem()[1].catch_up(guard.ir, guard.graveyard)


def _used(user: Any, position: int) -> Any:
    """The value or the block."""
    count = len(user.operands)
    return user.operands[position] if position < count else user.successors[position - count]


def _cut_stray_uses(guard: Guard, with_graveyard: bool) -> tuple[str, str] | None:
    """Cuts the links between one piece of IR and another, but for those that the loose make."""
    links = guard.links
    uses = [use for loose in guard.loose.values() for use in links.outside_uses(loose.op)]
    if guard.opened and with_graveyard:
        uses += links.outside_uses(guard.opened.op)
    if guard.is_tangled:
        uses += links.borrowed(guard.root) + links.outside_uses(guard.root)
    mistake = None
    for use in uses:
        home = links.homes(use[0])[0]
        if home not in guard.loose and home != links.homes(_used(*use))[0]:
            mistake = mistake or _explain(guard, use)
            _cut(guard, use)
    return mistake


def _explain(guard: Guard, use: Use) -> tuple[str, str]:
    used = _used(*use)
    source = source_of(guard.host, used)
    is_result = is_among(used, source.results)
    what = f"left {located(use[0])} using {'' if is_result else 'a part of '}{located(source)}"
    loose = guard.loose.get(guard.links.homes(used)[0])
    if loose and loose.how != "module":
        around = "" if loose.op == source else f" inside {located(loose.op)}"
        return f"{what}{around}, which {loose.story}", loose.advice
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


def _cut_loose(guard: Guard, has_failed: bool) -> None:
    """Cuts the links that the loose make. A pass that succeeds may keep what it has detached."""
    links, loose = guard.links, guard.loose
    borrowers = {home for home in loose if links.borrowed(loose[home].op)}
    going = {home for home in borrowers if loose[home].how == "built"}
    if not has_failed and not all(map(guard.is_dropped, borrowers - going)):
        gc.collect()  # Perhaps only garbage holds it, which could outlast the values that it uses.
    going.update(filter(guard.is_dropped, loose))
    kept = (_used(*use) for home in borrowers - going for use in links.borrowed(loose[home].op))
    cuts_all = has_failed or any(guard.is_erased(v) or links.homes(v)[0] in going for v in kept)
    for home in list(loose) if cuts_all else going:
        op = loose[home].op
        if loose[home].how == "module":
            for use in links.borrowed(op):
                _cut(guard, use)
        elif home in borrowers or guard.is_knotted(op):
            guard.bury(op)
