"""Pass IDs: strings that hold a pass's text, and set its options when they are called."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, SupportsIndex

from ..host import Host, default_hosts
from ..host.discovery import NoHostError
from ..host.internals import wording
from ..model.errors import PipelineError, did_you_mean, pipeline_error, quoted
from ..model.items import steps_of
from ..model.registered import registry
from ..model.registered.definition import Definition
from ..model.steps.data import FIXPOINT
from ..model.syntax.options import Option, format_option, with_options
from ..model.syntax.text import identifier, parse_elements
from .planning.checks import check_names


class UnknownPassID(PipelineError, AttributeError):
    """`passes.NAME` names nothing. It is an `AttributeError`, so that `hasattr` works."""


class _Documentation:
    """A `__doc__` that is the pass's on an ID, and is looked up only when someone asks."""

    def __init__(self, of_class: str) -> None:
        self._of_class = of_class

    def __get__(self, instance: PassID | None, owner: type | None = None) -> str:
        if instance is None:
            return self._of_class
        from .descriptions import help_text

        return help_text(instance.name)


class PassID(str):
    """The text of a pass. Calling it with keywords gives the ID with those options set.

    `top_down=False` stands for `top-down=false`, and `None` unsets an option.
    """

    __slots__ = ()
    __doc__ = _Documentation(locals().get("__doc__", ""))

    @property
    def name(self) -> str:
        """The name of the pass, without options."""
        return self.partition("{")[0]

    def __call__(self, /, *arguments: Any, **options: Any) -> PassID:
        if arguments:
            raise TypeError(
                f"calling the ID of {self.name!r} sets its options, by keyword; "
                f"to run the pass, use passes.pipeline(op, {self.name!r})"
            )
        entry = registry.lookup(self.name)
        if callable(entry) and options:
            raise pipeline_error(f"the pipeline {self.name!r} takes no options")
        hosts = [] if entry else [h for h in default_hosts() if h.kind_of(self.name)]
        current = list(parse_elements(self)[0].options)
        for keyword, value in options.items():
            if isinstance(entry, Definition):
                key, option = entry.signature.write(keyword, value)
            else:
                key = _native_key(hosts, self.name, keyword)
                option = None if value is None else format_option(key, value)
            current = [old for old in current if old.key != key] + ([option] if option else [])
        result = PassID(with_options(self.name, current))
        _check(hosts, result)
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return PassID, (str(self),)

    # `help()` takes any `str` for the dotted path of an object: it strips the string, splits it at
    # dots and imports the parts. It has no hook, so short of patching `pydoc` for the whole
    # process, these two methods are the only way to lead it back here. To others they are `str`'s.

    def strip(self, chars: str | None = None, /) -> str:
        """As `str.strip`."""
        stripped = super().strip(chars)
        return self if stripped == self and _called_by_pydoc() else stripped

    def split(self, sep: str | None = None, maxsplit: SupportsIndex = -1) -> list[str]:
        """As `str.split`."""
        if sep == "." and _called_by_pydoc():
            return ["mlir_passes", "passes", identifier(self.name)]
        return super().split(sep, maxsplit)


def _called_by_pydoc() -> bool:
    caller = sys._getframe(1).f_back
    return caller is not None and caller.f_globals.get("__name__") == "pydoc"


def _native_key(hosts: list[Host], name: str, keyword: str) -> str:
    """Most keys are in kebab case, but some have underscores."""
    kebab = keyword.rstrip("_").replace("_", "-")
    if "-" in kebab and keyword.isidentifier():
        for key in (kebab, keyword):
            # The second option is always refused, so no pipeline is built with a made-up value.
            text = with_options(name, [Option(key, "0"), Option("?", None)])
            reasons = (host.probes.refusal(text) or "" for host in hosts)
            if any(not wording.lacks_option(reason, key) for reason in reasons):
                return key
    return kebab


def _check(hosts: list[Host], text: str) -> None:
    """Raises unless some host that has the pass takes these options."""
    errors = []
    for host in hosts:
        try:
            return check_names(host, steps_of([text]))
        except PipelineError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def all_names() -> list[str]:
    """Every pass and pipeline of the loaded hosts, and those registered from Python."""
    from ..host import catalogue

    native = (name for host in default_hosts() for name in catalogue.entries(host))
    return sorted({*native, *registry.names()} - {FIXPOINT})


def identifiers() -> list[str]:
    """The IDs that `dir(passes)` shows. With no host to ask, those registered from Python."""
    try:
        names = all_names()
    except NoHostError:
        names = registry.names()
    return [identifier(name) for name in names]


def _spellings(attribute: str) -> Iterator[str]:
    """The usual name for an ID, then those with underscores, like `mosaic_gpu-serde`."""
    kebab = attribute.lower().replace("_", "-")
    yield kebab
    yield attribute.lower()
    yield from (f"{kebab[:at]}_{kebab[at + 1 :]}" for at, c in enumerate(kebab) if c == "-")


def resolve(attribute: str) -> PassID:
    """The ID for `passes.<attribute>`. Only a very odd or a wrong name needs the catalogue."""
    for name in registry.names():
        if identifier(name) == attribute:
            return PassID(name)
    hosts = default_hosts()
    for name in _spellings(attribute):
        if any(host.kind_of(name) for host in hosts):
            return PassID(name)
    known = {identifier(name): name for name in all_names()}
    if attribute in known:
        return PassID(known[attribute])
    advice = did_you_mean(attribute, known) or "passes.available() lists what there is"
    raise UnknownPassID(f"unknown pass ID {quoted(attribute)}\n{advice}")
