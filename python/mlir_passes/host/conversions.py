"""What a host's own conversions can do, where hosts differ."""

from __future__ import annotations

from typing import NamedTuple

from .bindings import Bindings


class Conversions(NamedTuple):
    """The capabilities that the lowering asks about."""

    bufferizes_concat: bool
    bufferizes_several_returns: bool
    """Whether a function on tensors may return in more than one place."""
    copies_arguments_of_calls: bool
    """Whether bufferization copies one that has a layout, in place of casting that away."""
    copies_results_of_calls: bool
    """Whether bufferization survives a call's result that it has to copy."""
    translates_negative_zeros: bool
    """Whether an array that is all -0 keeps its signs on the way to LLVM's IR."""
    keeps_integers_between_floats: bool
    """Whether LLVM is sure to heed the signs, in a conversion to an integer and back."""
    spares_public_functions: bool
    """Whether `buffer-results-to-out-params` has to be told to change a public function."""
    loads_narrow_integers: bool
    """Whether `memref.load` and `memref.store` give an integer of under 8 bits a whole byte."""


def conversions_of(host: Bindings) -> Conversions:
    """No host can be asked about these without a risk of aborting, so they go by its age."""
    is_recent = not host.is_before_22
    return Conversions(
        bufferizes_concat=is_recent,
        bufferizes_several_returns=is_recent,
        copies_arguments_of_calls=is_recent,
        copies_results_of_calls=is_recent,
        translates_negative_zeros=is_recent,
        keeps_integers_between_floats=not is_recent,
        spares_public_functions=is_recent,
        loads_narrow_integers=not is_recent,
    )
