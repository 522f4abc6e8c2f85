"""The built-in instruments. Give them to a `PassContext`, or to one run as `instruments=`."""

from . import environment as _environment
from .dump import DumpIR
from .limit import PassLimit
from .op_counts import OpCounts
from .printing import PrintIR
from .progress import Progress
from .timing import PassTimingInstrument

__all__ = ["DumpIR", "OpCounts", "PassLimit", "PassTimingInstrument", "PrintIR", "Progress"]

_environment.install()
