"""Mutate the checks under evidence/ and workflows/check/, and run the tests on each mutant."""

import argparse
import importlib
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tests.checks import mutation
from tests.checks.covering import CoveringJudge
from tests.checks.mutation import Mutant, Source

EQUIVALENTS = Path(__file__).with_name("equivalent_evidence.toml")
FOLDERS = (
    "src/shiftora/evidence",
    "src/shiftora/evidence/judge",
    "src/shiftora/workflows/check",
    "src/shiftora/workflows/check/audit",
    "src/shiftora/workflows/check/release",
)
TESTS = (
    "tests/evidence/test_*.py",
    "tests/workflows/test_verify*.py",
    "tests/workflows/test_current_chains.py",
    "tests/workflows/test_faults_in_flight.py",
    "tests/workflows/test_deploy*.py",
    "tests/workflows/test_guarantees.py",
    "tests/workflows/test_simulated_writes.py",
    "tests/workflows/test_safe*.py",
    "tests/workflows/test_calls.py",
    "tests/workflows/test_effects.py",
    "tests/workflows/test_audit*.py",
    "tests/workflows/test_stopped_releases.py",
)
CHECK = re.compile(r"raise\b|(inclusion\.)?check_\w+\(")
ARITHMETIC = {"+": ("-",), "-": ("+",)}
LIBRARIES = ("eth_account", "eth_abi", "hypothesis", "requests", "rich.console", "trie", "vyper")
"""Imported once, ahead of every fork."""


def mutants(source: Source) -> Iterator[Mutant]:
    yield from source.removals(CHECK.match)
    yield from source.swaps(mutation.COMPARISONS | mutation.LOGIC | ARITHMETIC)


def found(*patterns: str) -> list[str]:
    paths = (path for pattern in patterns for path in sorted(mutation.ROOT.glob(pattern)))
    return [str(path.relative_to(mutation.ROOT)) for path in paths]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="only the mutants whose name contains this")
    parser.add_argument("--folder", choices=FOLDERS, help="only the mutants of this folder")
    parser.add_argument("--sample", type=int, help="only this many, chosen with a fixed seed")
    parser.add_argument("--tests", nargs="+", default=TESTS, help="only these test files")
    options = parser.parse_args()
    files = found(*(f"{folder}/*.py" for folder in FOLDERS if options.folder in (None, folder)))
    every = [mutant for file in files for mutant in mutants(Source(file))]
    equivalents = mutation.read_equivalents(EQUIVALENTS)
    if options.sample:
        every = random.Random(0).sample(every, min(options.sample, len(every)))
    if options.sample or options.folder:
        equivalents = {m.name: equivalents[m.name] for m in every if m.name in equivalents}
    for library in LIBRARIES:
        importlib.import_module(library)
    judge = CoveringJudge(files, found(*options.tests))
    sys.exit(not mutation.run(every, judge, equivalents, options.only))


if __name__ == "__main__":
    main()
