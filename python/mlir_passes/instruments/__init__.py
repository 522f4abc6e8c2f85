"""The built-in instruments. Give them to a `PassContext`, or to one run as `instruments=`."""

import importlib as _importlib
import typing as _typing

__all__ = ["DumpIR", "OpCounts", "PassLimit", "PassTimingInstrument", "PrintIR", "Progress"]

if _typing.TYPE_CHECKING:
    from .dump import DumpIR
    from .limit import PassLimit
    from .op_counts import OpCounts
    from .printing import PrintIR
    from .progress import Progress
    from .timing import PassTimingInstrument
else:
    # Each is imported on first use, which keeps `import mlir_passes` quick.
    _MODULES = {
        "DumpIR": ".dump",
        "OpCounts": ".op_counts",
        "PassLimit": ".limit",
        "PassTimingInstrument": ".timing",
        "PrintIR": ".printing",
        "Progress": ".progress",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_importlib.import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return list(__all__)
