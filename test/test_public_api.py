"""The public names and signatures are a promise. `python test/test_public_api.py` lists them."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import mlir_passes as mp

PINNED = Path(__file__).with_name("public_api.txt")
HANDED_OUT = ("Trace", "TraceStep")  # Users do not construct these.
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
    for module in (mp, mp.passes, mp.instruments):
        for name in sorted(module.__all__):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            has_signature = callable(value) and not (
                isinstance(value, type) and issubclass(value, BaseException)
            )
            has_signature &= name not in HANDED_OUT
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


def test_names_and_signatures_are_the_pinned_ones():
    assert listing() == PINNED.read_text()


def test_everything_public_has_a_docstring():
    assert [name for name, _, doc in surface() if not doc] == []


def test_importing_loads_no_host_and_no_dependency():
    code = "import sys; from mlir_passes import PassManager, passes; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = ("mlir", "iree", "torch_mlir", "circt", "jaxlib", "rich", "pygments", "platformdirs")
    assert [name for name in loaded if name.partition(".")[0] in (*heavy, "cloudpickle")] == []


if __name__ == "__main__":
    print(listing(), end="")
