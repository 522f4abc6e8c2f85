"""The traits that an operation can have. Each has MLIR's meaning."""


class Trait:
    """The base of the traits, which are used as classes: `traits=[Pure]`."""


class Pure(Trait):
    """It has no effect but its results, so it may be removed, merged, folded and hoisted."""


class Commutative(Trait):
    """The order of its operands does not matter."""


class ConstantLike(Trait):
    """It has no operands and one result, which is always the same. That makes it pure."""


class IsTerminator(Trait):
    """It ends a block."""


class NoTerminator(Trait):
    """Each of its regions has at most one block, which needs no terminator."""


class IsIsolatedFromAbove(Trait):
    """Its regions use no value from outside."""
