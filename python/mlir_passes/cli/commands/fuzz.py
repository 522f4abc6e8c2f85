"""``mlir-passes fuzz``: looks for bugs in passes, and writes a lit test for each."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...checking.fuzzing.findings import Finding
from ...checking.fuzzing.run_line import RunLine
from ...checking.fuzzing.search import Options, search
from ...ir.text import parse
from ...ir.walk import op_counts
from ...model.editing.step_list import StepList
from ...model.errors import did_you_mean
from ...model.syntax.options import split_list
from ...rewriting.greedy.step import pattern_pass
from ...rewriting.pattern import Pattern
from ...testing.split import DEFAULT_MARKER, Chunk, split
from ..console.errors import CommandError, say
from ..console.flags import Arguments, Command, Flag
from ..console.output import write_output
from ..console.source import read_source
from ..loading.job import JOB_FLAGS, Job, Loaded, load
from ..loading.run_line import command
from ..loading.search_flags import FAST_MATH_FLAG, check_has_steps, isolation_of

_PROGRAMS = 1000

FUZZ = Command(
    "fuzz",
    "[FILE_OR_FOLDER]... [--PASS[=OPTIONS]]... [--dialects=NAME,...] [-o FOLDER] [flags]",
    "Runs the passes on programs that it makes up, or on mutations of the files, and looks for\n"
    "wrong numbers, invalid IR, exceptions, crashes and hangs. Exits with 1 if it finds any.",
    (
        *(flag for flag in JOB_FLAGS if flag.name not in ("run-reproducer", "no-implicit-module")),
        Flag("pattern", "Apply this @pattern of a loaded file, after the passes.", "list", "NAME"),
        Flag("dialects", "Make programs of these dialects.", "list", "NAME,..."),
        Flag("programs", f"How many to try. By default {_PROGRAMS}.", "text", "COUNT"),
        Flag("timeout", "Start no more programs after this time.", "text", "SECONDS"),
        Flag("seed", "The same one gives the same programs. By default 0.", "text", "NUMBER"),
        FAST_MATH_FLAG,
        Flag("o", "Write a lit test for each finding into this folder.", "text", "FOLDER"),
        Flag("check", "Try only the files as they are, as a finding's test does."),
    ),
    positional=(0, 1 << 20),
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments, paths = _without_inputs(FUZZ.parse(argv))
    isolation, fast_math = isolation_of(arguments), arguments["fast-math"]
    count, seed = _number(arguments, "programs", _PROGRAMS, 1), _number(arguments, "seed", 0, 0)
    if arguments["check"] and not paths:
        raise CommandError("--check needs the files to check")
    if (folder := arguments["o"]) is not None:
        _make_folder(folder)
    with load(arguments) as loaded:
        job, pipeline = loaded.job, loaded.whole
        patterns = {name: _pattern(job, name) for name in arguments["pattern"]}
        if patterns:
            pipeline += pattern_pass(patterns.values(), fold=False)
        else:
            check_has_steps(loaded)

        def name(module: Any, steps: StepList, culprit: Pattern | None) -> RunLine:
            names = [each for each, pattern in patterns.items() if pattern is culprit]
            if patterns and culprit is None and len(steps.steps) > len(loaded.pipeline):
                steps, names = steps.with_steps(steps.steps[:-1]), list(patterns)
            flags = [*(f"--pattern={each}" for each in names), *["--fast-math"] * fast_math]
            return RunLine(command(job, "fuzz", module, steps, *flags, "--check"), [])

        examples = _examples(loaded, paths)
        count = len(examples) if arguments["check"] else count
        options = Options(count, isolation.timeout, seed, fast_math, arguments["check"])
        dialects = [part for value in arguments["dialects"] for part in split_list(value)]
        isolation = replace(isolation, timeout=None)
        findings, interrupt = search(
            loaded.op, pipeline, loaded.ends, examples, dialects, options, isolation, name
        )
        write_output("-", f"{findings}\n".encode(errors="backslashreplace"))
        for finding in findings if folder else ():
            finding.save(path := Path(folder, _file_name(finding)))
            say("note", f"wrote {path}")
    if interrupt:
        raise interrupt
    return 1 if findings else 0


def _without_inputs(arguments: Arguments) -> tuple[Arguments, list[str]]:
    """A job reads one file, and so it gets an empty one."""
    paths, values = arguments.positional.copy(), list(arguments.following.values())
    for value in values:
        paths.remove(value)
    missing = {flag: word for flag, word in arguments.loose.items() if re.search(r"/|\.mlir", word)}
    loose = {flag: word for flag, word in arguments.loose.items() if flag not in missing}
    flags = {flag.name: flag for flag in JOB_FLAGS} | arguments.flags
    rest = replace(arguments, flags=flags, positional=[*values, os.devnull], loose=loose)
    return rest, [*paths, *missing.values()]


def _number(arguments: Arguments, name: str, default: int, least: int) -> int:
    text = arguments[name]
    if text is not None and not (re.fullmatch(r"[0-9]{1,18}", text) and int(text) >= least):
        raise CommandError(f"--{name} takes a whole number from {least} on, not '{text}'")
    return default if text is None else int(text)


def _make_folder(path: str) -> None:
    """Makes it now, so that no long search is wasted."""
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise CommandError(f"cannot make the folder '{path}': {error.strerror}") from None


def _pattern(job: Job, name: str) -> Pattern:
    members = [pair for module in job.modules for pair in vars(module).items()]
    patterns = {key: value for key, value in members if isinstance(value, Pattern)}
    if name not in patterns:
        advice = did_you_mean(name, patterns) or "--load the file that has it at its top level"
        raise CommandError(f"there is no @pattern '{name}'; {advice}")
    return patterns[name]


def _files(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
        elif found := sorted(each for each in Path(path).rglob("*.mlir") if each.is_file()):
            yield from map(str, found)
        else:
            raise CommandError(f"the folder '{path}' has no .mlir file")


def _examples(loaded: Loaded, paths: Sequence[str]) -> list[Any]:
    """Each valid part of each file. Many lit tests are invalid on purpose."""
    modules, problems = [], []
    for source in map(read_source, _files(paths)):
        data = source.data
        for chunk in (
            [Chunk(data)] if source.is_bytecode else split(data, DEFAULT_MARKER.encode())[0]
        ):
            try:
                modules.append(parse(b"\n" * (chunk.line - 1) + chunk.data, loaded.context))
            except loaded.host.ir.MLIRError as error:
                problems.append(f"in '{source.name}': {error}")
    if problems and (not any(map(op_counts, modules)) or loaded.job.arguments["check"]):
        raise CommandError(problems[0])
    if problems:
        say("note", f"left out {len(problems):,} of {len(problems + modules):,} parts as invalid")
    if paths and not any(map(op_counts, modules)) and not loaded.job.arguments["check"]:
        raise CommandError("the files hold no operation to mutate")
    return [each for each in modules if op_counts(each)] or modules


def _file_name(finding: Finding) -> str:
    """The same for the same finding, and another for another, so that runs can share a folder."""
    digest = hashlib.sha256(str(finding.module).encode(errors="replace")).hexdigest()[:8]
    words = re.sub(r"[^A-Za-z0-9_]+", "-", f"{finding.step.name[:60]} {finding.kind.lower()}")
    return f"{words.strip('-')}-{digest}.mlir"
