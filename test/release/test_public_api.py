"""The public names and signatures are a promise.

Each release's folder has its list, which `python test/release/test_public_api.py` prints.
"""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mlir_passes as mp
from mlir_passes import dialects, testing

RELEASES = sorted(Path(__file__).parent.glob("*/public_api.txt"))
HANDED_OUT = ("Trace", "TraceStep", "PassID")  # Users do not construct these.
ALIASES = ("Item", "Target")  # Unions, for annotations.
PROTOCOLS = {
    "__add__",
    "__call__",
    "__contains__",
    "__enter__",
    "__getitem__",
    "__iter__",
    "__len__",
}


def signature(value):
    """Names, kinds and defaults. Annotations may be refined, so they are left out."""
    found = inspect.signature(value)
    parameters = [p.replace(annotation=p.empty) for p in found.parameters.values()]
    text = str(found.replace(parameters=parameters, return_annotation=found.empty))
    return re.sub(r" at 0x\w+", "", text)


def members(cls):
    """What the library's own classes add, whether as methods, properties or declared fields."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("mlir_passes")]
    if issubclass(cls, mp.PassInstrument) and cls is not mp.PassInstrument:
        hooks = set(vars(mp.PassInstrument))
    else:
        hooks = set()
    names = {n for base in ours for n in (*vars(base), *inspect.get_annotations(base))} - hooks
    return sorted(name for name in names if not name.startswith("_") or name in PROTOCOLS)


def surface():
    """(name, signature, docstring) of everything public."""
    for module in (mp, mp.passes, mp.instruments, dialects, testing):
        for name in sorted(module.__all__):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            has_signature = callable(value) and not (
                isinstance(value, type) and issubclass(value, BaseException)
            )
            has_signature &= name not in HANDED_OUT + ALIASES
            yield path, signature(value) if has_signature else "", value.__doc__
            for member in members(value) if isinstance(value, type) else ():
                attribute = getattr(value, member, None)
                is_method = inspect.isroutine(attribute) and not hasattr(attribute, "func")
                needs_doc = (
                    is_method or isinstance(attribute, property)
                ) and member not in PROTOCOLS
                doc = inspect.getdoc(attribute) if needs_doc else value.__doc__
                yield f"{path}.{member}", signature(attribute) if is_method else "", doc


def listing():
    return "".join(f"{name}{signature}\n" for name, signature, _ in surface())


def parameters(text):
    """A signature's positional and keyword parameters as (name, default), and what else it has."""
    text = re.sub(r"<[^<>]*>", lambda match: repr(match[0]), text)
    found = ast.parse(f"def f{text}: pass").body[0].args
    names = [each.arg for each in found.posonlyargs + found.args]
    defaults = [None] * (len(names) - len(found.defaults)) + found.defaults
    keywords = zip((each.arg for each in found.kwonlyargs), found.kw_defaults, strict=True)
    positional, keywords = (
        [(name, default and ast.unparse(default)) for name, default in pairs]
        for pairs in (zip(names, defaults, strict=True), keywords)
    )
    return positional, keywords, len(found.posonlyargs), bool(found.vararg), bool(found.kwarg)


def accepts(new, old):
    """Whether every call that fits the signature `old` means the same with `new`."""
    if not old or not new:
        return old == new
    positional, keywords, unnamed, rest, rest_by_name = parameters(new)
    old_positional, old_keywords, old_unnamed, old_rest, old_rest_by_name = parameters(old)
    now, before = dict(positional + keywords), dict(old_positional + old_keywords)
    order, old_order = list(dict(positional)), list(dict(old_positional))
    return (
        (order if old_rest else order[: len(old_order)]) == old_order
        and all(name in now and default in (None, now[name]) for name, default in before.items())
        and all(default is not None for name, default in now.items() if name not in before)
        and unnamed <= old_unnamed
        and rest >= old_rest
        and rest_by_name >= old_rest_by_name
    )


def breaks(old, new):
    """The lines of the listing `old` that `new` does not honour."""
    before, now = (dict(re.findall(r"^([\w.]+)(.*)$", text, re.MULTILINE)) for text in (old, new))
    return [n + before[n] for n in before if n not in now or not accepts(now[n], before[n])]


@pytest.mark.parametrize("pinned", RELEASES, ids=lambda path: path.parent.name)
def test_what_a_release_had_still_works(pinned):
    assert breaks(pinned.read_text(), listing()) == []


@pytest.mark.parametrize(
    "new", ["f(a, b=1, *, c=2)\ng", "f(a=0, b=1, d=3, *, c=2, e=4)", "f(a, b=1, c=2, **more)"]
)
def test_an_addition_is_no_break(new):
    assert breaks("f(a, b=1, *, c=2)", new) == []


@pytest.mark.parametrize(
    "new",
    [
        "g(a, b=1, *, c=2)",
        "f",
        "f(a, b=1)",
        "f(a, b, *, c=2)",
        "f(a, b=2, *, c=2)",
        "f(x, b=1, *, c=2)",
        "f(a, /, b=1, *, c=2)",
        "f(a, *, b=1, c=2)",
        "f(a, d=0, b=1, *, c=2)",
        "f(a, b=1, *, c=2, d)",
    ],
)
def test_a_break_is_noticed(new):
    assert breaks("f(a, b=1, *, c=2)", new) == ["f(a, b=1, *, c=2)"]


def test_everything_public_has_a_docstring():
    assert [name for name, _, doc in surface() if not doc] == []


def test_importing_loads_no_host_and_no_dependency():
    code = "import sys; from mlir_passes import PassManager, passes; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = ("mlir", "iree", "torch_mlir", "circt", "jaxlib", "rich", "pygments", "platformdirs")
    assert [name for name in loaded if name.partition(".")[0] in (*heavy, "cloudpickle")] == []


if __name__ == "__main__":
    print(listing(), end="")
