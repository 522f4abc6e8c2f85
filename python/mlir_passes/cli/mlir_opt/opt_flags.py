"""The flags of ``mlir-passes opt``. Their names and meanings are those of ``mlir-opt``."""

from __future__ import annotations

from ...testing.split import DEFAULT_MARKER
from ..console.flags import Command, Flag
from ..loading.job import JOB_FLAGS

PRINTER_FLAGS = (
    Flag("mlir-print-op-generic", "Print operations in the generic form."),
    Flag("mlir-print-debuginfo", "Print locations."),
    Flag("mlir-pretty-debuginfo", "Print locations in a form for people, which does not parse."),
    Flag("mlir-print-local-scope", "Print attributes, types and locations without aliases."),
    Flag("mlir-print-always-use-aliases", "Use aliases for inner operations too."),
    Flag("mlir-print-assume-verified", "Do not verify before printing."),
    Flag("mlir-print-skip-regions", "Leave regions out."),
    Flag("mlir-print-value-users", "List the users of each value in a comment."),
    Flag("mlir-print-unique-ssa-ids", "Never reuse a value's name in another region."),
    Flag("mlir-use-nameloc-as-prefix", "Name values after their name locations."),
    Flag(
        "mlir-print-elementsattrs-with-hex-if-larger",
        "Print constants of over N elements in hexadecimal; -1 for never.",
        "integer",
        "N",
    ),
    Flag("mlir-elide-elementsattrs-if-larger", "Elide constants of over N elements.", "count", "N"),
    Flag("mlir-elide-resource-strings-if-larger", "Elide resources of over N bytes.", "count", "N"),
)

_FILE_FLAGS = (
    Flag("o", "The output file. It is written only if all went well.", "text", "FILE", "-"),
    Flag("emit-bytecode", "Write bytecode instead of text."),
    Flag("emit-bytecode-version", "The version of the bytecode.", "integer", "N"),
    Flag(
        "split-input-file",
        f"Process each piece between '{DEFAULT_MARKER}' markers by itself.",
        "text",
        "MARKER",
        implied=DEFAULT_MARKER,
    ),
    Flag("output-split-marker", "The line between pieces.", "text", "MARKER", DEFAULT_MARKER),
    Flag("verify-roundtrip", "Check that the input survives as text and as bytecode."),
)

_DIAGNOSTIC_FLAGS = (
    Flag(
        "verify-diagnostics",
        "Succeed exactly if the diagnostics are those that the expected-... comments name.",
        "text",
        implied="all",
        choices=("all", "only-expected"),
    ),
    Flag(
        "mlir-diagnostic-verbosity-level",
        "The least severe diagnostics to print.",
        "text",
        default="remarks",
        choices=("errors", "warnings", "remarks"),
    ),
    Flag("mlir-disable-diagnostic-notes", "Print no notes."),
    Flag("mlir-print-op-on-diagnostic", "Show an error's operation in a note.", default=True),
)

_RUN_FLAGS = (
    Flag("verify-each", "Verify after each pass. On by default.", default=True),
    Flag("dump-pass-pipeline", "Print the pipeline before it runs."),
    Flag("mlir-print-ir-before-all", "Print the IR before each pass."),
    Flag("mlir-print-ir-after-all", "Print the IR after each pass."),
    Flag("mlir-print-ir-before", "Print the IR before these passes.", "list", "PASS,..."),
    Flag("mlir-print-ir-after", "Print the IR after these passes.", "list", "PASS,..."),
    Flag("mlir-print-ir-after-change", "After a pass, print only if it changed the IR."),
    Flag("mlir-print-ir-after-failure", "Print the IR after a pass that fails."),
    Flag("mlir-print-ir-module-scope", "Print the whole module. Needs --mlir-disable-threading."),
    Flag("mlir-print-ir-tree-dir", "Print into a tree of files.", "text", "FOLDER"),
    Flag("mlir-timing", "Report the time of each pass."),
    Flag("mlir-timing-display", "The form of that report.", "text", choices=("tree", "list")),
    Flag("mlir-pass-statistics", "Report the statistics of each pass."),
    Flag(
        "mlir-pass-statistics-display",
        "The form of that report.",
        "text",
        default="pipeline",
        choices=("pipeline", "list"),
    ),
    Flag(
        "mlir-pass-pipeline-crash-reproducer",
        "If a pass fails or crashes, leave a file that replays it.",
        "text",
        "FILE",
    ),
    Flag("mlir-pass-pipeline-local-reproducer", "Put only the failing step into that file."),
    Flag("mlir-generate-reproducer", "Write the output and the pipeline.", "text", "FILE"),
)

OPT = Command(
    "opt",
    "[FILE] [--PASS[=OPTIONS]]... [flags]",
    "Runs passes on FILE, or on standard input, and prints the result as mlir-opt does.\n"
    "Each pass and pipeline is a flag: --cse --canonicalize='top-down=false max-iterations=4'.\n"
    "`mlir-passes list` names them.",
    (*JOB_FLAGS, *_FILE_FLAGS, *_DIAGNOSTIC_FLAGS, *_RUN_FLAGS, *PRINTER_FLAGS),
    takes_passes=True,
)
