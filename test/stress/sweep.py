"""Puts every pass and pipeline of the host through the API, and reports what kills a process.

    python test/stress/sweep.py [--update] [NAME ...]

A time-out, or an exception that is not the library's own, counts as a death. One is excused only
if it happens in a run, the host's own `PassManager` dies of the same run, and the pass is listed
in `host_crashes/`. Any other gives exit status 1.
"""

import argparse
import contextlib
import gc
import os
import pickle
import pydoc
import resource
import signal
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))


import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.engine.planning.plan import check_pipeline
from mlir_passes.host.catalogue import listing as catalogue
from mlir_passes.model.pipeline import as_step_list
from mlir_passes.model.steps.data import print_nested
from mlir_passes.model.syntax.text import identifier
from support import FUNC, HOST, host, ir, new_context, source

SECONDS = 60
LABEL = HOST if host.has_tree_printing else f"{HOST}-19"
LISTED = Path(__file__).parent / "host_crashes" / f"{LABEL}.txt"
RUNS = {"run on an empty module": "", "run on a small module": source(2)}


def run(name, text):
    str(passes.pipeline(ir.Module.parse(text), name))


def scheduled(name):
    """The text that a run gives the host, with the nest that a restricted pass adds."""
    module = ir.Module.parse("")
    (step,) = check_pipeline(module.operation, as_step_list(name)).steps.values()
    return f"builtin.module({print_nested([(step.nesting, step.text)])})"


def run_in_host(name, text):
    """The same run through the host's own `PassManager`."""
    module = ir.Module.parse(text)
    manager = host.passmanager.PassManager.parse(scheduled(name))
    with contextlib.suppress(ir.MLIRError):
        manager.run(module.operation)
        str(module)


def show(name):
    pipeline = mp.Pipeline.parse(name)
    assert mp.Pipeline.parse(str(pipeline)) == pipeline
    assert pickle.loads(pickle.dumps(pipeline)) == pipeline
    assert name in repr(pipeline)


def describe(name):
    pass_id = getattr(passes, identifier(name))
    assert name in pydoc.render_doc(pass_id, renderer=pydoc.plaintext)


def uses_of(name):
    """What is done with each name, in order."""
    uses = {label: lambda text=text: run(name, text) for label, text in RUNS.items()}
    uses["schedule"] = lambda: scheduled(name)
    uses["print"] = lambda: show(name)
    uses["describe"] = lambda: describe(name)
    for anchor in ("builtin.module", FUNC, "any"):
        uses[f"parse under {anchor}"] = lambda a=anchor: str(mp.PassManager.parse(f"{a}({name})"))
        uses[f"nest under {anchor}"] = lambda a=anchor: str(mp.PassManager().nest(a).add(name))
    if host.kind_of(name) == "pipeline":
        uses["expand"] = lambda: str(mp.expand(name, check_on=None))
    return uses


def _child(context, uses, progress, output):
    """Calls each use, and first writes down which one it is at."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output.fileno(), 1)
    os.dup2(output.fileno(), 2)
    context.enable_multithreading(True)
    for label, use in uses.items():
        progress.write(f"{label}\n".encode())
        output.seek(0)
        output.truncate()
        signal.alarm(SECONDS)
        try:
            with contextlib.suppress(mp.Error):
                use()
        except Exception:  # A C++ exception may have unwound through MLIR.
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(1)
    progress.write(b"done\n")


def casualties(context, uses):
    """Yields (use, how it ended) for each use that its process did not survive."""
    while uses:
        with (
            tempfile.TemporaryFile(buffering=0) as progress,
            tempfile.TemporaryFile(buffering=0) as output,
            tempfile.TemporaryDirectory() as folder,  # Some passes write files.
        ):
            if (child := os.fork()) == 0:
                try:
                    os.chdir(folder)
                    os.environ["TMPDIR"] = folder
                    _child(context, uses, progress, output)
                finally:
                    os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            progress.seek(0)
            output.seek(0)
            last = progress.read().decode().splitlines()[-1]
            if last == "done":
                return
            how = signal.Signals(-status).name if status < 0 else f"exit {status}"
            yield last, f"{how}\n{output.read()[-1500:].decode(errors='replace')}".strip()
        labels = list(uses)
        uses = {label: uses[label] for label in labels[labels.index(last) + 1 :]}


def sweep(names):
    """Returns the names that the host dies of too, and the number of other casualties."""
    # The parent never runs a pass, so it has no threads that a fork would leave behind.
    context = new_context(threads=False)
    catalogue.describe_all(host)
    gc.freeze()
    in_host, ours = set(), 0
    with context:
        for name in names:
            for use, how in casualties(context, uses_of(name)):
                again = {use: lambda name=name, use=use: run_in_host(name, RUNS[use])}
                if use in RUNS and list(casualties(context, again)):
                    in_host.add(name)
                    print(f"in the host too: {name}: {use}: {how.splitlines()[0]}", flush=True)
                else:
                    ours += 1
                    print(f"OURS: {name}: {use}: {how}", flush=True)
    return in_host, ours


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all")
    parser.add_argument("--update", action="store_true", help=f"rewrite {LISTED.name}")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    known = catalogue.entries(host)
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"{HOST} has no {', '.join(unknown)}")
    names = arguments.names or list(known)

    in_host, ours = sweep(names)
    listed = set(LISTED.read_text().split()) if LISTED.exists() else set()
    if arguments.update:
        listed = listed - set(names) | in_host
        LISTED.write_text("".join(f"{name}\n" for name in sorted(listed)))
    for name in sorted(listed.intersection(names) - in_host):
        print(f"note: {name} is listed in {LISTED.name}, and did not crash this time")
    for name in sorted(in_host - listed):
        print(f"NOT LISTED in {LISTED.name}: {name}; add it with --update, and to the docs")
    pipelines = sum(known[name] == "pipeline" for name in names)
    print(
        f"{LABEL}: {len(names) - pipelines} passes and {pipelines} pipelines; "
        f"{len(in_host)} crash in the host too; {ours} other deaths"
    )
    return 1 if ours or in_host - listed else 0


if __name__ == "__main__":
    sys.exit(main())
