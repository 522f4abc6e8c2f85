"""``python -m mlir_passes``: the same as the ``mlir-passes`` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
