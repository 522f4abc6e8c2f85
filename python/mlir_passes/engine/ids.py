"""Pass IDs: strings that hold a pass's text, and set its options when they are called."""

from __future__ import annotations

from typing import Any

from ..host import Host, default_hosts
from ..model import registry
from ..model.actions import FIXPOINT
from ..model.definition import Definition
from ..model.errors import PipelineError, did_you_mean, pipeline_error, quoted
from ..model.items import steps_of
from ..model.options import Option, format_option, with_options
from ..model.text import parse_elements
from .binding import check_names


class UnknownPassID(PipelineError, AttributeError):
    """`passes.NAME` names nothing. It is an `AttributeError`, so that `hasattr` works."""


class PassID(str):
    """The text of a pass. Calling it with keywords gives the ID with those options set.

    `top_down=False` stands for `top-down=false`, and `None` unsets an option.
    """

    __slots__ = ()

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


def _native_key(hosts: list[Host], name: str, keyword: str) -> str:
    """Most keys are in kebab case, but some have underscores."""
    for key in (keyword.rstrip("_").replace("_", "-"), keyword):
        for host in hosts if "_" in keyword else ():
            reason = host.probes.refusal(with_options(name, [Option(key, "0")]))
            if "no such option" not in (reason or ""):
                return key
    return keyword.rstrip("_").replace("_", "-")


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


def identifier(name: str) -> str:
    """The attribute of `passes` for a pass's name."""
    return "".join(c if c.isalnum() else "_" for c in name).upper()


def all_names() -> list[str]:
    """Every pass and pipeline of the loaded hosts, and those registered from Python."""
    from ..host import catalogue

    native = (name for host in default_hosts() for name in catalogue.entries(host))
    return sorted({*native, *registry.names()} - {FIXPOINT})


def resolve(attribute: str) -> PassID:
    """The ID for `passes.<attribute>`. Only an unusual or a wrong name needs the catalogue."""
    for name in registry.names():
        if identifier(name) == attribute:
            return PassID(name)
    name = attribute.lower().replace("_", "-")
    if any(host.kind_of(name) for host in default_hosts()):
        return PassID(name)
    known = {identifier(name): name for name in all_names()}
    if attribute in known:
        return PassID(known[attribute])
    advice = did_you_mean(attribute, known) or "passes.available() lists what there is"
    raise UnknownPassID(f"unknown pass ID {quoted(attribute)}\n{advice}")
