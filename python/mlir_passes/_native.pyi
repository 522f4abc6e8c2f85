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
    """
    Makes a call of this class heed an `__init__` that was set later.
    Does nothing if the class is not laid out as expected.
    """

def catching_subscript(cls: type) -> object:
    """
    A function `(list, index)` that indexes as this class does now, and
    raises RuntimeError for a C++ exception.
    """

def hook(original: object, value_class: object, handler: object, shortcut: str, watcher: object, min_arguments: int, looks_around: bool) -> Any:
    """
    A method that calls `original`. `hook` in
    `mlir_passes.host.changing.mutators` says when it does otherwise.
    """

def set_watching(on: bool) -> bool:
    """Turns this thread's watchers on or off. Returns how they were."""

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

    def roots(self, handle: object, /) -> list[int]: ...

    def addresses(self, op: object, /) -> list[int]: ...

    def all_but(self, op: object, skipped: set[int], /) -> list[Any]: ...

    def outline(self, arg: object, /) -> object: ...

    def shadowed(self, op: object, /) -> list[Any]: ...

    def is_under(self, arg0: object, arg1: object, /) -> bool: ...

    def block_of(self, arg: object, /) -> int: ...

    def owner_of(self, arg: object, /) -> object: ...

    def following(self, arg: object, /) -> object: ...

    def outside_uses(self, op: object, /) -> list[tuple[Any, int]]: ...

    def captures(self, op: object, /) -> list[tuple[Any, int]]: ...

    def producers(self, op: object, /) -> list[Any]: ...

    def disconnect(self, arg0: object, arg1: object, /) -> None: ...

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

class Placer:
    """
    Calls a function on the view of an operation in a block,
    with its location and the point before it current.
    """

    def __init__(self, ir: object) -> None: ...

    def call(self, function: object, op: object, operands: object = None) -> Any: ...

def runner_symbols() -> dict[str, int]:
    """The addresses of the functions of MLIR's runner libraries."""

class Shortcuts:
    """Makes the changes that a guard plainly allows."""

    def __init__(self, links: Links, ir: object, root: object, adopt: object) -> None: ...

    def use_graveyard(self, block: object, end: object, owner: object) -> None:
        """From now on, erased operations go before `end`."""

    def replace(self, guard: object, op: object, new: object | None) -> bool:
        """Replaces and erases `op` in a plain case, and says if it did."""

    def forget_point(self) -> None:
        """Lets go of the latest insertion point, whose operation may be freed."""

    def erase_all(self, guard: object, ops: list[Any]) -> bool:
        """Erases operations in a plain case, and says if it did."""

def track(handles: list[Any], owner: object) -> None:
    """Keeps `owner` for as long as one of these handles is in use."""

def track_one(handle: object, owner: object | None) -> None:
    """`track` for a handle that was not searched for."""

def untrack(handle: object) -> None:
    """Lets go of a handle at once."""

def handles_at(addresses: Sequence[int]) -> list[Any]:
    """The tracked handles of these operations that are valid and in use."""

def note_freed(handle: object, address: int, results: Sequence[int], check: object) -> None:
    """
    While the handle is in use, hooked methods call check(value) for an
    argument that is at the address of one of its results.
    """

def any_tracked() -> bool:
    """Whether a tracked handle may be in use."""

def sweep() -> None:
    """Lets go of the handles that are no longer in use."""

def untrack_all() -> None:
    """Lets go of all handles."""

class Visitor:
    """Calls a pass's body with its location current."""

    def __init__(self, body: object, counter: object, on_error: object, on_exception: object, on_kept: object) -> None:
        """
        After a call that raised counter.error_count, calls on_error(op).
        Before an exception leaves, calls on_exception(op, exception).
        After a call that kept the handle, calls on_kept(op).
        """

    def __call__(self, op: object) -> None: ...

    @property
    def op(self) -> object:
        """The operation that the body is on, or None."""

def find(api: Api, op: object, patterns: Sequence[str]) -> list[Any]:
    """The operations under `op` that match a name, or a prefix and `*`."""

def op_counts(api: Api, op: object) -> dict[str, int]:
    """The number of operations of each name under `op`."""

class Worklist:
    """See `mlir_passes.rewriting.greedy.worklist.Worklist`."""

    def __init__(self, rewriter: object, root: object) -> None: ...

    @property
    def replaced(self) -> int: ...

    def scan(self) -> None: ...

    def next_round(self) -> bool: ...

    def run_round(self, take: object, is_spent: object | None) -> bool: ...

    def push(self, ops: list[Any], /) -> None: ...
