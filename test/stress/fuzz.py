"""Coverage-guided fuzzing of the project's own parsers, with atheris.

    python test/stress/fuzz.py [SECONDS] [--target NAME]

An input that breaks a target of `fuzz_targets.py`, or takes seconds, is saved under `build/fuzz/`
along with the corpus. Once it is fixed, it belongs in `test/test_found_by_fuzzing.py`.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import atheris

FOLDER = Path(__file__).parent.parent.parent / "build" / "fuzz"
sys.path.append(str(Path(__file__).parent.parent))


def fuzz(name, seconds):
    """Does not return: libFuzzer ends the process."""
    with atheris.instrument_imports(include=["mlir_passes"]):
        import fuzz_targets

    fuzz_targets.register()
    target = getattr(fuzz_targets, name)
    seeds = fuzz_targets.TARGETS[target]
    corpus, words = FOLDER / name, FOLDER / f"{name}.dict"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode())
    # Coverage does not see into regular expressions and dictionaries, so it needs the keywords.
    tokens = {*re.findall(r"[\w.-]+[({=]?|[^\w\s]{1,2}", " ".join(seeds)), "\ufeff", "\r\n"}
    escaped = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in sorted(tokens))
    words.write_text("".join(f'"{token}"\n' for token in escaped))
    flags = {
        "max_total_time": seconds,
        "timeout": 10,
        "max_len": 1024,
        "dict": words,
        "artifact_prefix": FOLDER / f"{name}-",
        "verbosity": 0,
        "print_funcs": 0,
        "print_final_stats": 1,
    }
    atheris.Setup([sys.argv[0], str(corpus), *(f"-{k}={v}" for k, v in flags.items())], target)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seconds", nargs="?", type=int, default=120, help="for each target")
    parser.add_argument("--target", help="by default, each in turn")
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("seconds must be at least 1")
    if arguments.target:
        fuzz(arguments.target, arguments.seconds)

    from fuzz_targets import TARGETS

    failed = []
    for name in (target.__name__ for target in TARGETS):
        print(f"fuzzing {name} for {arguments.seconds} s", flush=True)
        command = [sys.executable, __file__, str(arguments.seconds), "--target", name]
        if subprocess.run(command).returncode:
            failed.append(name)
    print(f"failed: {', '.join(failed)}; see {FOLDER}" if failed else "nothing found")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
