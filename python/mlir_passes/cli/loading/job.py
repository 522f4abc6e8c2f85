"""From a command line to a host, a context, an operation and a pipeline.

`opt` drives a `Job` one chunk at a time. A subcommand that needs just one input calls `load`::

    COMMAND = Command("name", "[FILE] ...", "What it does.", JOB_FLAGS, takes_passes=True)
    with load(COMMAND.parse(argv)) as loaded:
        do_something(loaded.op, loaded.pipeline)
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...host import Host
from ...host.discovery import load_defined_dialects
from ...host.internals.global_flags import apply_flags, is_vendor_flag
from ...host.internals.standard_output import keep_in_order
from ...host.internals.wording import DROPPED_RESOURCES
from ...host.opt_tool.contexts import irdl_loader, lazy_context
from ...host.opt_tool.setups import call_setup
from ...ir.defined.table import prepare_dialects
from ...ir.syntax.parser import Parser
from ...model.ir import IR, Context
from ...model.pipeline import Pipeline, public_pipeline
from ...model.registered import registry
from ...model.targets import Ends
from ...testing.split import Chunk
from ..console.errors import CommandError, Reported, UnknownFlag, nearest
from ..console.flags import Arguments, Flag
from ..console.messages import Message, Printer, message_from
from ..console.source import Source, read_source
from . import hosting
from .irdl import Setup, check_setup, new_dialects
from .pipeline_flags import (
    PIPELINE_FLAGS,
    SCHEDULE_FLAG,
    PassFlag,
    PipelineFlags,
    PipelineRange,
    is_pass,
)
from .resources import Resources, read_resources

JOB_FLAGS = (
    *hosting.HOST_FLAGS,
    *PIPELINE_FLAGS,
    Flag("allow-unregistered-dialect", "Accept operations of dialects that the host lacks."),
    Flag("irdl-file", "Load the dialects that an IRDL file defines.", "text", "FILE"),
    Flag("no-implicit-module", "Do not wrap the input in a module."),
    Flag("mlir-disable-threading", "Run native passes on one thread."),
)

# Flags of `mlir-opt` that the bindings give no way to honour, by how their names start.
_UNSUPPORTED = {
    ("list-passes",): "; use `mlir-passes list`",
    ("load-pass-plugin", "load-dialect-plugin"): "; --load takes Python files",
    ("version",): "; use `mlir-passes --version` and `mlir-passes hosts`",
    ("mlir-", "debug", "log-", "profile-", "remark", "elide-", "show-dialects", "color"): "",
}

Report = Callable[[Message], object]


@dataclass
class Input:
    """One parsed chunk."""

    context: Context
    op: IR
    """An `ir.Module`, or with ``--no-implicit-module`` any operation."""
    parser: Parser
    resources: Resources
    """Its external resources, which go to the output."""

    def message(self, diagnostic: Any) -> Message:
        """A diagnostic about this input, with its true places."""
        return message_from(diagnostic, self.parser)


class Job:
    """What the flags in `JOB_FLAGS` ask for.

    `printer_flags` are those of MLIR's printing flags that the host itself should get.
    """

    def __init__(self, arguments: Arguments, printer_flags: Sequence[str] = ()) -> None:
        self.arguments = arguments
        self.host, self.modules = hosting.load(arguments)
        passes, vendor_flags, loose = [], [], dict(arguments.loose)
        words = arguments.positional.copy()
        for place, (name, value) in enumerate(arguments.others):
            if is_pass(self.host, name):
                passes.append(PassFlag(name, value))
            elif name == SCHEDULE_FLAG.name:
                if (word := arguments.following.get(place)) in words:
                    words.remove(word)
                passes.append(PassFlag(name, SCHEDULE_FLAG.read(value or word, iter(())), True))
            elif is_vendor_flag(self.host, name):
                value = loose.pop(name, None) if value is None else value
                vendor_flags.append(f"--{name}" if value is None else f"--{name}={value}")
            else:
                raise self._unknown_flag(name)
        inputs = [*words, *loose.values()]
        if len(inputs) > 1:
            raise CommandError(f"unexpected argument '{inputs[1]}'")
        self.vendor_flags = vendor_flags
        self.host_has_printer_flags = apply_flags(self.host, [*printer_flags, *vendor_flags])
        keep_in_order(self.host)
        self._pipeline_flags = PipelineFlags(arguments, passes)
        if arguments["irdl-file"] and irdl_loader(self.host) is None:
            raise CommandError(f"--irdl-file is not supported: this {self.host.package} lacks IRDL")
        self._irdl = read_source(arguments["irdl-file"]) if arguments["irdl-file"] else None
        self.source = read_source(inputs[0] if inputs else "-")
        self._has_set_up = False
        self.printer = Printer(self.source, *filter(None, [self._irdl]))

    def _unknown_flag(self, name: str) -> CommandError:
        from ...host.catalogue.listing import entries

        flags = self.arguments.flags
        for prefixes, advice in _UNSUPPORTED.items():
            if name.startswith(prefixes):
                hint = advice or nearest(name, flags, "--")
                return UnknownFlag(name, f"the flag '--{name}' is not supported{hint}")
        hint = nearest(name, [*flags, *registry.names(), *entries(self.host)], "--")
        return UnknownFlag(
            name,
            f"unknown flag '--{name}': it is neither a supported flag nor a pass of "
            f"{self.host.package}{hint or _LOAD_HINT}",
        )

    def new_context(self) -> Any:
        """A context for one chunk, set up by the flags, the plug-ins and the loaded modules."""
        context, done = self._blank_context(), list[Setup]()
        if (source := self._irdl) is not None:
            load_file = partial(self._load_irdl, source=source)
            done.append(Setup(f"'{source.name}'", load_file, load_file(context)))
        context.allow_unregistered_dialects = self.arguments["allow-unregistered-dialect"]
        for module in dict.fromkeys([*registry.plugin_modules(), *self.modules]):
            if hasattr(module, "setup_context"):
                who = f"the setup_context of '{module.__name__}'"
                setup = Setup(who, partial(call_setup, module, is_asked_for=module in self.modules))
                if not self._has_set_up:
                    check_setup(self.host, context, setup, done, self._blank_context)
                setup.run(context)
                done.append(setup)
        self._has_set_up = True
        load_defined_dialects(context)
        return context

    def _blank_context(self) -> Any:
        context = lazy_context(self.host)
        context.enable_multithreading(False)
        load_defined_dialects(context)
        return context

    def _load_irdl(self, context: Context, source: Source) -> list[str]:
        load_dialects = irdl_loader(self.host)
        assert load_dialects is not None
        parser = Parser(self.host, context, source.name)

        def show(diagnostic: Any) -> bool:
            self.printer(message_from(diagnostic, parser))
            return True

        module = parser.parse(source.data, show, on_disk=source.on_disk)
        if module is None:
            raise Reported
        names = new_dialects(context, module, f"'{source.name}'")
        with context.attach_diagnostic_handler(show):
            try:
                load_dialects(module)
            except RuntimeError:
                raise CommandError(f"cannot load the dialects of '{source.name}'") from None
        return names

    def parse(self, chunk: Chunk, report: Report) -> Input | None:
        """Parses `chunk` in a new context. Diagnostics go to `report`; an error gives `None`."""
        context = self.new_context()
        parser = Parser(self.host, context, self.source.name, chunk.line, chunk.column)
        is_text = not self.source.is_bytecode

        def on_diagnostic(diagnostic: Any) -> None:
            message = message_from(diagnostic, parser)
            if not (is_text and message.text.startswith(DROPPED_RESOURCES)):
                report(message)

        op = parser.parse(
            chunk.data,
            on_diagnostic,
            on_disk=self.source.on_disk and len(chunk.data) == len(self.source.data),
            implicit_module=not self.arguments["no-implicit-module"],
        )
        if op is None:
            return None
        context.enable_multithreading(not self.arguments["mlir-disable-threading"])
        prepare_dialects(context)
        return Input(context, op, parser, read_resources(chunk.data) if is_text else {})

    def select(self, parsed: Input) -> tuple[PipelineRange, bool | None]:
        """What to run on `parsed`, and whether a reproducer in it wants the verifier."""
        stored = verify = None
        if self.arguments["run-reproducer"]:
            from .replay import take_reproducer

            root = parsed.op.operation
            stored, verify = take_reproducer(self.source, root, parsed.resources, self.modules)
        chosen = self._pipeline_flags.select(self.host, parsed.op.operation, stored, self.modules)
        if chosen.has_python:
            # A Python pass cannot declare the dialects that it builds operations of.
            parsed.context.load_all_available_dialects()
        return chosen, verify


_LOAD_HINT = "\na Python pass needs --load FILE; `mlir-passes list` names the passes"


@dataclass(frozen=True)
class Loaded:
    """The whole input of a job, and what to run on it."""

    job: Job
    host: Host
    context: Context
    op: IR
    whole: Pipeline
    """The pipeline that targets and labels refer to."""
    ends: Ends

    @property
    def pipeline(self) -> Pipeline:
        """The range of `whole` that was asked for."""
        return self.whole.slice(*self.ends[:2], after=self.ends.after, before=self.ends.before)


@contextlib.contextmanager
def load(arguments: Arguments) -> Iterator[Loaded]:
    """Parses the whole input. Within the block, its context is current and ``--disable`` holds."""
    job = Job(arguments)
    parsed = job.parse(Chunk(job.source.data), job.printer)
    if parsed is None:
        raise Reported
    chosen, _ = job.select(parsed)
    with parsed.context, chosen.context():
        yield Loaded(
            job, job.host, parsed.context, parsed.op, public_pipeline(chosen.whole), chosen.ends
        )
