"""Turning whatever a user may add to a pipeline into steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from .errors import pipeline_error, quoted
from .registered import registry
from .registered.definition import Definition
from .step import Stage, Step
from .steps.actions import FIXPOINT, Fixpoint, Group, PythonPass, Registered, name_of
from .steps.nesting import MODULE, check_anchor, needs_module, nest, nest_along, settle
from .syntax.options import unquote, with_options
from .syntax.text import MAX_DEPTH, Element, parse_elements
from .syntax.typed_options import Signature, TypedOption

if TYPE_CHECKING:
    from .pipeline import Pipeline

Item: TypeAlias = "str | Callable[..., object] | Step | Pipeline"


def as_items(items: Item | Iterable[Item]) -> list[Item]:
    """Reads an argument that is a list of items, or just one."""
    from .pipeline import Pipeline

    if isinstance(items, set | frozenset):
        raise TypeError("the passes of a pipeline have an order, which a set has not: use a list")
    single = isinstance(items, str | bytes | Pipeline) or not isinstance(items, Iterable)
    listed: list[Any] = [items] if single or callable(items) else list(items)  # type: ignore[arg-type]
    return listed


def steps_of(items: Iterable[Item], op_name: str = "") -> list[Step]:
    """The steps of these items, under `op_name` if one is given."""
    from .pipeline import Pipeline

    steps = []
    for item in items:
        if isinstance(item, Step):
            steps.append(item)
        elif isinstance(item, str):
            steps += steps_of_elements(parse_elements(item))
        elif isinstance(item, Pipeline):
            steps += _steps_of_pipeline(item)
        elif callable(item):
            steps.append(Step._make(name_of(item), _action=PythonPass(item)))
        else:
            hint = "; unpack it, or make it a Pipeline" if isinstance(item, list | tuple) else ""
            if hasattr(item, "enable_verifier"):
                hint = "; for a pass manager's passes, use str(pm) or pm.pipeline"
            raise TypeError(
                "expected a callable, pipeline text, a pass ID, a Step or a Pipeline, "
                f"got {quoted(item)}{hint}"
            )
    return nest(steps, check_anchor(op_name), soft=True) if op_name else steps


def _steps_of_pipeline(pipeline: Pipeline) -> list[Step]:
    # Each inclusion is a new occurrence of every stage, even next to an earlier one.
    fresh = {stage: Stage(stage.name) for step in pipeline for stage in step._stages}
    outer = () if pipeline.name is None else (Stage(pipeline.name),)
    steps = list(pipeline)
    if fresh or outer:
        steps = [s._with(_stages=(*outer, *(fresh[old] for old in s._stages))) for s in steps]
    return steps if pipeline.anchor == "any" else nest(steps, pipeline.anchor, soft=True)


def steps_of_elements(elements: Iterable[Element], path: tuple[str, ...] = ()) -> list[Step]:
    """The steps of parsed text, under `path`. A name not registered here is left to the host."""
    steps = []
    for element in elements:
        if element.children is not None and element.name != "any":
            # Handing the path down copies each step once, and not once for each level.
            steps += steps_of_elements(element.children, (*path, element.name))
        else:
            new = _steps_of_element(element)
            steps += nest_along(new, path) if path else new
    return steps


def _steps_of_element(element: Element) -> list[Step]:
    name, place, options, children = element
    if children is not None:
        return nest(steps_of_elements(children), name)
    if name == FIXPOINT:
        return [_parse_fixpoint(element)]
    entry = registry.lookup(name)
    if entry is None:
        return [Step._make(name, _options=options, _place=place)]
    if isinstance(entry, Definition):
        entry.signature.read(options, place)
        step = Step._make(
            name,
            _action=Registered(entry.target.__module__),
            _options=options,
            _place=place,
            opt_level=entry.opt_level,
            requires=entry.requires,
            followed_by=entry.followed_by,
        )
        return steps_of([step], entry.op_name)
    if options:
        raise pipeline_error(f"the pipeline {name!r} takes no options", place)
    return _steps_of_pipeline(entry())


def is_stale(step: Step) -> bool:
    """Whether a step has a name that was taken for a native one, and has been registered since."""
    if isinstance(step._action, Group | Fixpoint):
        return any(map(is_stale, step._action.steps))
    return step._action is None and registry.lookup(step.name) is not None


def reread(steps: Iterable[Step]) -> list[Step]:
    """What these steps mean, now that more names are registered."""
    return [new for old in steps for new in (_reread(old) if is_stale(old) else [old])]


def _reread(step: Step) -> list[Step]:
    match step._action:
        case Fixpoint(body, max_iterations):
            steps = [_fixpoint(reread(body), max_iterations)]
        case Group(members):
            steps = reread(member._with(_stages=()) for member in members)
        case _:
            steps = steps_of([with_options(step.name, step._options)])
    for depth, op_name in reversed(list(enumerate(step.nesting))):
        steps = nest(steps, op_name, soft=step._soft and depth == 0)
    return [
        new._with(
            _stages=step._stages + new._stages,
            opt_level=step.opt_level or new.opt_level,
            requires=new.requires + step.requires,
            followed_by=new.followed_by + step.followed_by,
        )
        for new in steps
    ]


def until_fixpoint(items: Item | Iterable[Item], max_iterations: int = 10) -> Step:
    """A step that repeats `items` until a round leaves the IR as it was.

    It warns if round number `max_iterations` still changed the IR. In pipeline text it is
    `until-fixpoint{max-iterations=10 pipeline={cse,canonicalize}}`.
    """
    return _fixpoint(steps_of(as_items(items)), max_iterations)


def _fixpoint(body: Sequence[Step], max_iterations: int) -> Step:
    if type(max_iterations) is not int or max_iterations < 1:
        raise pipeline_error(f"max_iterations got {quoted(max_iterations)}, expected an int >= 1")
    action = Fixpoint(tuple(body), max_iterations)
    if action.depth > MAX_DEPTH // 2:  # Each is printed with two levels of braces.
        raise pipeline_error(f"fixpoints are nested deeper than the limit of {MAX_DEPTH // 2}")
    if not any(map(needs_module, body)):
        return Step._make(FIXPOINT, _action=action)
    action = Fixpoint(tuple(settle(step, MODULE) for step in body), max_iterations)
    return Step._make(FIXPOINT, _action=action, nesting=(MODULE,), _soft=True)


def _parse_fixpoint(element: Element) -> Step:
    count = TypedOption.of("max_iterations", int, False, 10)
    signature = Signature(FIXPOINT, [count, TypedOption.of("pipeline", str, True, None)])
    values = signature.read(element.options, element.place)
    # The body is read from the value as written: it may hold quotes of its own.
    text = next(value for key, value in reversed(element.options) if "pipeline" in key) or ""
    body = text[1:-1] if text[:1] == "{" and text[-1:] == "}" else unquote(text)
    return _fixpoint(steps_of([body]), values.get("max_iterations", count.default))
