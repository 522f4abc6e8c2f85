"""The private bridge from mlir_passes to a host's C API."""

from collections.abc import Sequence
from typing import Any


def any_variable_set(names: tuple[str, ...]) -> bool:
    """
    Whether the environment has any of these. Every run asks, and
    os.environ takes a tenth of the time of a small one to say no.
    """

def call_until_exit(function: object) -> None:
    """Calls function(). If the interpreter exits first, parks the thread."""

class Api:
    """The C API of one loaded host."""

    def __init__(self, path: str, ir: object) -> None:
        """Raises LookupError if the library hides its C API."""

def async_symbols() -> dict[str, int]:
    """The addresses of the functions of a serial runtime for `async`."""

def openmp_symbols() -> dict[str, int]:
    """The addresses of the functions that stand before OpenMP's runtime."""

def call(entry: int, frame: bytes, slot: int, result_size: int, owns_its_heap: bool) -> tuple[bytes, list[int], object]:
    """
    Calls a packed function, with an argument in each slot of frame.
    Returns its result, the memory that it allocated and did not free,
    and the exception, the signal or the reason that ended it, or None.
    If it owns its heap, it may free only what it has allocated.
    """

def look_for_openmp() -> None:
    """To be called after loading libraries: a parallel region is never left."""

def print_directly(value: bool) -> None:
    """Whether compiled code prints through C's streams, or through Python's."""

def call_with_stderr(descriptor: int, function: object) -> object:
    """
    Calls a native function on a thread for which `descriptor` is 2.
    Returns NotImplemented, without a call, if there can be no such one.
    """

def set_last_words(text: str) -> None:
    """Has an abort of the process print this text first."""

def clear_last_words() -> None: ...

class Capture:
    """Consumes a context's diagnostics."""

    def __init__(self, api: Api, context: object, this_thread_only: bool) -> None: ...

    @property
    def error_count(self) -> int: ...

    def reattach(self) -> None:
        """Becomes the first handler to be asked again."""

    def close(self) -> None: ...

    def take_records(self) -> list[Any]:
        """Removes and returns (severity, location, message, notes)s."""

def fingerprint(api: Api, op: object) -> int:
    """A 64-bit hash of the operation's bytecode."""

def construct_through_init(cls: type) -> None:
    """Makes a call of this class heed an `__init__` that was set later."""

def hook(original: object, handler: object, min_arguments: int) -> Any:
    """
    A method that calls `original`. On a thread with a guard, and given
    enough arguments, it calls handler(guard, original, ...) instead,
    during which the thread has no guard.
    """

def get_guard() -> Any:
    """This thread's guard, or None."""

def set_guard(guard: object | None) -> None:
    """Gives this thread a guard, or none."""

def allocate(size: int) -> int:
    """Allocates as the current call's code would."""

def free(address: int) -> None:
    """Frees what a call left allocated."""

def buffer_address(array: object) -> int:
    """Where an array's first element is. `ctypes.data` is slow."""

def libc_symbols() -> dict[str, int]:
    """The addresses of the functions that stand in for the C library's."""

class Memory:
    """A buffer over an address."""

    def __init__(self, address: int, size: int, allocation: int = 0) -> None:
        """Frees `allocation` when it is destroyed."""

def address(handle: object) -> int:
    """Where an operation, a block or a value is in memory."""

class Links:
    """See `mlir_passes.host.changing.links.Links`."""

    def __init__(self, api: Api) -> None: ...

    def homes(self, handle: object) -> list[int]: ...

    def is_under(self, op: object, root: object) -> bool: ...

    def block_of(self, op: object) -> int: ...

    def owner_of(self, block: object) -> object: ...

    def following(self, op: object) -> object: ...

    def outside_uses(self, op: object) -> list[tuple[Any, int]]: ...

    def borrowed(self, op: object) -> list[tuple[Any, int]]: ...

    def lenders(self, op: object) -> list[Any]: ...

    def shadowed(self, op: object) -> list[Any]: ...

    def disconnect(self, op: object, spare: object) -> None: ...

class Manager:
    """Drives a host's PassManager."""

    def __init__(self, api: Api, manager: object) -> None: ...

    def add_pass(self, slot: int, name: str, argument: str, description: str, nesting: Sequence[str]) -> None:
        """Adds a pass that calls the run's callback with `slot`."""

    def record_failures(self, directory: str) -> None:
        """
        Has a failing pass write a file named after it. Only for hosts
        whose IR printing takes a directory: older ones differ in ABI.
        """

    def run(self, op: object, callback: object, by_host: bool = False) -> bool:
        """
        Runs, and returns whether that succeeded. A pass fails unless
        callback(slot, op) is True. What it raises is raised afterwards.
        `by_host` goes through the host's own `run`, which raises if it fails.
        """

    @property
    def cloned(self) -> bool:
        """Whether MLIR has copied a pass for its threads."""

def selects(api: Api, op: object, nesting: Sequence[str]) -> bool:
    """Whether a nesting without `any` selects an operation."""

def visit_nested(api: Api, op: object, nesting: Sequence[str], is_isolated: object, visit: object) -> bool:
    """
    Calls visit(op) for each operation that the nesting selects. Stops and
    returns False if a visit takes its own operation out of the IR.
    """

def runner_symbols() -> dict[str, int]:
    """The addresses of the functions of MLIR's runner libraries."""

class Visitor:
    """Calls a pass's body with its location current."""

    def __init__(self, body: object, counter: object, on_error: object, on_exception: object) -> None:
        """
        After a call that raised counter.error_count, calls on_error(op).
        Before an exception leaves, calls on_exception(op, exception).
        """

    def __call__(self, op: object) -> None: ...

    @property
    def op(self) -> object:
        """The operation that the body is on, or None."""

def shared(items: list[Any]) -> list[Any]:
    """The items that something other than the list refers to."""

def find(api: Api, op: object, patterns: Sequence[str]) -> list[Any]:
    """The operations under `op` that match a name, or a prefix and `*`."""

def find_shapes(api: Api, op: object, shapes: Sequence[object]) -> list[Any]:
    """
    The operations under `op`, in post-order, that match a pair of
    names and, for each operand, the name of its producer or None.
    """

def op_counts(api: Api, op: object) -> dict[str, int]:
    """The number of operations of each name under `op`."""
