"""Files of small programs, each with a call and its right value in comments."""

import re
from typing import NamedTuple

import ml_dtypes
import numpy as np

from support import HOST, host

THIS_HOST = "torch" if HOST == "torch_mlir" else "19" if host.is_before_22 else "22"


class Case(NamedTuple):
    text: str
    fields: dict

    def on_this_host(self, field, default="19 22 torch"):
        return THIS_HOST in self.fields.get(field, default).split()

    def holds(self, program):
        """Whether the call gives the value, with the sign of each zero."""
        call, _, value = self.fields["call"].partition(" == ")
        names = {"np": np, "ml_dtypes": ml_dtypes, "f": program.f, "nan": np.nan, "inf": np.inf}
        got, right = (np.asarray(eval(each, names)) for each in (call, value))
        if got.dtype.kind in "iub":
            return got.tolist() == right.tolist()
        got = got.astype(complex if got.dtype.kind == "c" else float)
        zeros = np.signbit(got.real[got == 0]), np.signbit(right.real[right == 0])
        return np.array_equal(got, right, equal_nan=True) and np.array_equal(*zeros)


def read_cases(path):
    parts = path.read_text().split("// -----\n")[1:]
    cases = (Case(part, dict(re.findall(r"^// ([\w ]+): (.*)$", part, re.M))) for part in parts)
    return {case.fields["name"]: case for case in cases}
