"""Checks `lower-to-llvm` and `jit` against the interpreter, on the programs that `fuzz` makes.

Usage: fuzz_lowering.py [PROGRAMS] [FIRST] [HOST]. One `jit` takes many functions, since starting
LLVM costs more than compiling one. What goes wrong is printed, and the status is 1. The first six
findings are shrunk, or as many as FUZZ_SHRINK says.
"""

import bisect
import itertools
import os
import re
import sys
from collections import Counter
from random import Random

import mlir_passes as mp
from mlir_passes.checking.fuzzing.aiming import sources_for
from mlir_passes.checking.fuzzing.comparing import Comparison
from mlir_passes.checking.fuzzing.generating.builder import region
from mlir_passes.checking.fuzzing.generating.types import Type, joined, literal
from mlir_passes.checking.fuzzing.sources import Programs
from mlir_passes.checking.miscompiles.running.conventions import Conventions
from mlir_passes.checking.miscompiles.running.invoking import Unrunnable
from mlir_passes.checking.miscompiles.running.programs import Compiled
from mlir_passes.debug.searching.cutting.shrinker import Shrinker
from mlir_passes.engine.instrument import PassInstrument
from mlir_passes.engine.run import run_pipeline
from mlir_passes.host import host_of
from mlir_passes.host.internals.forking import die_quietly
from mlir_passes.host.worker.jobs import Death, run_forked
from mlir_passes.trials.isolation import Isolation

BATCH = 100
EDGES = 4
MOST_SHRUNK = int(os.environ.get("FUZZ_SHRINK", "6"))


def compiled(text, context, steps):
    """Through `jit`, after some steps. Alone, it would look for a way round a step that fails."""
    module = mp.parse(text, context)
    conventions = Conventions(module)
    if steps:
        watcher = PassInstrument("signatures", run_before_pass=conventions.note)
        run_pipeline(module, steps, instruments=[watcher])
    return Compiled(module, conventions, Isolation(60), has_state=False)


def problems_of(texts, context):
    """What is wrong with each program, by its position. `None` stands for all of them."""

    def job(emit):
        die_quietly()
        found = {}
        try:
            ways = [compiled("\n".join(texts), context, way) for way in ((), ["lower-to-llvm"])]
        except Exception as error:
            return {None: f"it is not compiled: {error}"}
        for position, text in enumerate(texts):
            try:
                module = mp.parse(text, context)
                comparison = Comparison(module, (), Counter(), fast_math=False, edges=EDGES)
                if verdict := next(filter(None, map(comparison.judged, ways)), None):
                    lines = "\n".join(verdict.lines)
                    found[position] = f"it is wrong: {verdict.case.call.arguments}\n{lines}"
            except Unrunnable as error:
                found[position] = f"it is not run: {error}"
        return found

    found = run_forked(job, timeout=600)
    return {None: f"it {found}: the process ended"} if isinstance(found, Death) else found


def named_in(problem, texts):
    """The programs that an error about all of them points to."""
    ends = list(itertools.accumulate(text.count("\n") + 1 for text in texts))
    lines = map(int, re.findall(r"(?<![\w.])-\"?:(\d+):\d+", problem))
    return list(dict.fromkeys(texts[bisect.bisect_left(ends, line)] for line in lines))


def failures(texts, context):
    """Pairs of a program and its problem. A batch that fails as a whole is halved."""
    found = problems_of(texts, context)
    if None in found and (named := named_in(found[None], texts)):
        yield from ((text, found[None].partition("the nearest")[0]) for text in named)
        if rest := [text for text in texts if text not in named]:
            yield from failures(rest, context)
    elif None in found and len(texts) > 1:
        middle = len(texts) // 2
        halves = itertools.chain(
            *(failures(part, context) for part in (texts[:middle], texts[middle:]))
        )
        yield next(halves, ("\n".join(texts), found[None]))
        yield from halves
    else:
        yield from ((texts[position or 0], problem) for position, problem in found.items())


def shrunk(text, problem, context):
    def still_wrong(candidate):
        found = problems_of([str(candidate)], context).values()
        return any(each.partition(":")[0] == problem.partition(":")[0] for each in found)

    if not still_wrong(text):
        return f"(only among the other functions of its batch)\n{text}"
    shrinker = Shrinker(mp.parse(text, context), still_wrong, lambda size: None)
    shrinker.run()
    return str(shrinker.best.op)


def with_tensors_for_vectors(text, name, function):
    """`jit` takes no vectors, so another function calls this one. Bits travel as bytes."""
    signature = function.attributes["function_type"].value
    inputs, results = ([*map(str, types)] for types in (signature.inputs, signature.results))
    if "vector" not in str(signature):
        return text

    def held(type):
        return type.replace("xi1>", "xi8>") if type.startswith("vector") else type

    def outer(type):
        return held(type).replace("vector", "tensor")

    def place(type):
        return "[{}]".format(", ".join(["%zero"] * len(Type.parse(type).shape)))

    lines, given, returned = ["%zero = arith.constant 0 : index"], [], []
    for n, type in enumerate(inputs):
        value = f"%a{n}"
        if type.startswith("vector"):
            element = Type.parse(held(type)).scalar
            lines.append(f"%p{n} = arith.constant {literal(0, element)} : {element}")
            read = f"vector.transfer_read {value}{place(type)}, %p{n}"
            lines.append(f"{(value := f'%b{n}')} = {read} : {outer(type)}, {held(type)}")
        if held(type) != type:
            lines.append(f"{(value := f'%c{n}')} = arith.trunci %b{n} : {held(type)} to {type}")
        given.append(value)
    call = f"func.call @inner_{name}({joined(given)}) : {signature}"
    lines.append(f"%r:{len(results)} = {call}" if results else call)
    for n, type in enumerate(results):
        value = f"%r#{n}"
        if held(type) != type:
            lines.append(f"{(value := f'%d{n}')} = arith.extui %r#{n} : {type} to {held(type)}")
        if type.startswith("vector"):
            lines.append(f"%e{n} = tensor.empty() : {outer(type)}")
            write = f"vector.transfer_write {value}, %e{n}{place(type)}"
            lines.append(f"{(value := f'%f{n}')} = {write} : {held(type)}, {outer(type)}")
        returned.append(value)
    types = joined(map(outer, results))
    lines.append(f"func.return {joined(returned)} : {types}" if results else "func.return")
    arguments = joined(f"%a{n}: {outer(type)}" for n, type in enumerate(inputs))
    inner = text.replace(f"func.func @{name}(", f"func.func private @inner_{name}(")
    return f"{inner}\nfunc.func @{name}({arguments}) -> ({types}) {region(lines)}"


def texts_of(numbers, context):
    """A valid program for each number, with a function of its own name."""
    generator = Programs(sources_for(context, (), (), (), 0), context).generator
    for number in numbers:
        random = Random(number)
        while True:
            text = generator.function(random, f"f{number}")
            try:
                module = mp.parse(text, context)
            except host_of(context).ir.MLIRError:
                continue
            *_, function = module.body.operations
            yield with_tensors_for_vectors(text, f"f{number}", function)
            break


def main(count=20_000, first=0, host=None):
    context = mp.new_context(host)
    context.enable_multithreading(False)
    context.load_all_available_dialects()
    found, numbers = 0, range(int(first), int(first) + int(count))
    with context, host_of(context).ir.Location.unknown():
        for start in range(0, len(numbers), BATCH):
            texts = list(texts_of(numbers[start : start + BATCH], context))
            for text, problem in failures(texts, context):
                found += 1
                print(problem, flush=True)
                print(shrunk(text, problem, context) if found <= MOST_SHRUNK else text)
            print(f"{start + len(texts):,} programs, {found} findings", flush=True)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
