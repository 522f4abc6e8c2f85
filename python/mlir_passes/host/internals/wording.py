"""Reading MLIR's messages, whose words may change with any release."""

from __future__ import annotations

import re
from typing import Literal

Kind = Literal["pass", "pipeline"]

OPERATION_NOTE = "see current operation: "
DROPPED_RESOURCES = "ignoring unknown external resources for "
_TYPE_BY_COMPLAINT = {
    r"invalid value for boolean": "bool",
    r"invalid for floating point": "float",
    r"invalid for (?:u?int|integer|u?l?long)": "int",
    r"Cannot find option named": "enum",
}


def lacks_option(message: str, key: str = "") -> bool:
    """Whether the parser says that there is no option `key`, or by default that some is unknown."""
    unknown = re.findall(r"no such option (\S*)", message)
    return key in unknown if key else bool(unknown)


def kind_that_refused(message: str) -> Kind | None:
    """What refused an unknown option, if the name is registered. Only a pass says why."""
    if "failed to add" not in message or "does not refer" in message:
        return None
    return "pass" if lacks_option(message) else "pipeline"


def reason_of_refusal(message: str) -> str:
    """The parser's error, without the pass that it repeats."""
    return message.partition("failed to add `")[0]


def complaint_about_value(reason: str) -> str:
    """What LLVM says about an option's value, without the option."""
    return re.sub(r"^.*?for the \S+ option: ", "", reason)


def type_in(complaint: str) -> str:
    """The type of an option, from what is said about a value that only a string can have."""
    return next(
        (t for words, t in _TYPE_BY_COMPLAINT.items() if re.search(words, complaint)), "str"
    )


def restriction_in(message: str) -> str | None:
    """The operation that a misplaced pass is said to be restricted to."""
    match = re.search(r"restricted to '([^']+)'", message)
    return match[1] if match else None


def may_be_verifiers(message: str) -> bool:
    """Whether an error is worded as most of the verifier's are."""
    return bool(re.search(r"^'[^']+' op |does not dominate|terminator|return operand", message))


def failed_operation(diagnostics: str) -> str | None:
    """The name of the first operation that an error shows."""
    match = re.search(rf'{OPERATION_NOTE.strip()}\s*(?:%[^=]*= )?"([^"]+)"', diagnostics)
    return match[1] if match else None
