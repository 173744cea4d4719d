"""Mutate the contracts and their modules, and see that the tests notice.

python -m tests.checks.mutate_contracts [--only TEXT]

Only behaviour kills: each mutant is compiled into the scratch copy's artifacts, and the tests of
gas and of the build are left out. The cheapest tests go first: random play in this process,
then tests/builds, and then, for a mutant that is not listed as equivalent, the Ape suite.
"""

import argparse
import gc
import json
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from random import Random

from vyper.exceptions import VyperException, VyperInternalException  # type: ignore[import-untyped]

from shiftora.builds.registry import COMPILED, current_build, current_builds
from tests.checks import artifacts, mutation, random_play
from tests.checks.games import SUDOKU, TILES
from tests.checks.mutation import ROOT, Mutant, Outcome, Source
from tests.checks.referee import Disagreement, Referee

EQUIVALENTS = Path(__file__).with_name("equivalent_contracts.toml")
BITS = {"&": ("|",), "|": ("&",), "^": ("|",), "~": ("",), "|=": ("=",), "^=": ("|=",)}
SHIFTS = {"<<": (">>",), ">>": ("<<",)}
SUMS = {"+": ("-",), "unsafe_add": ("unsafe_sub",), "unsafe_sub": ("unsafe_add",)}
EFFECT = re.compile(r"assert\b|log\b|self\.")
MASK = re.compile(r"MASK|MAX_[MR]|DIGITS|FLAGS|ONES|NEIGHBOURS|MANY|ENDS|(BAND|ROW|COLUMN|BOX)$")

QUICK_TESTS = {
    "ShiftoraTiles": "tests/builds/test_tiles.py",
    "Sudoku": "tests/builds/test_sudoku.py",
}
APE_TESTS = (
    "tests/contracts",
    *(f"--ignore=tests/contracts/test_{n}.py" for n in ("build", "gas")),
)


def mutants(source: Source) -> Iterator[Mutant]:
    yield from source.removals(EFFECT.match)
    yield from source.swaps(mutation.COMPARISONS | mutation.LOGIC | BITS | SHIFTS | SUMS)
    yield from changed_constants(source)


def changed_constants(source: Source) -> Iterator[Mutant]:
    """Each constant with its lowest bit flipped, and each mask moved down by a bit as well."""
    for statement in source.statements():
        name, strings = statement[0].string, [token.string for token in statement]
        if "constant" in strings:
            start, end = statement[strings.index("=") + 1].start, statement[-1].end
            for change in ("^ 1", ">> 1") if MASK.search(name) else ("^ 1",):
                value = f"({source.between(start, end)}) {change}"
                yield source.replace(start, end, value, label=f"{name} {change}")


def plays_as_the_model(name: str, runtime_code: bytes) -> bool:
    """The start of the first test in `QUICK_TESTS`, which kills most mutants without a pytest."""
    try:
        if name == TILES.contract:
            random_play.play_tiles(Referee(TILES, runtime_code), 500, Random(0))
        else:
            random_play.play_sudoku(Referee(SUDOKU, runtime_code), 500, Random(0))
    except Disagreement:
        return False
    return True


def judge(equivalents: dict[str, str], scratch: Path, mutant: Mutant | None) -> Outcome:
    names = [
        name for name in current_builds() if not mutant or mutant.path in artifacts.sources(name)
    ]
    compiled = scratch / COMPILED.relative_to(ROOT)
    for file in map(artifacts.file_of, current_builds().values()):
        (compiled / file.name).write_bytes(file.read_bytes())
    for name in names:
        try:
            with redirect_stderr(None), redirect_stdout(None):  # Vyper complains of many mutants.
                built = artifacts.render(name, scratch)
        except (VyperException, VyperInternalException):
            return Outcome.INVALID
        runtime_code = bytes.fromhex(json.loads(built)["runtime_code"][2:])
        if mutant and runtime_code == current_build(name).runtime_code:
            return Outcome.IDENTICAL
        if not plays_as_the_model(name, runtime_code):
            return Outcome.KILLED
        (compiled / artifacts.file_of(current_build(name)).name).write_bytes(built)

    # Without plugins pytest starts in a fraction of the time. CI=1 turns a skip into a failure.
    lean = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "1"}
    if not mutation.passes(scratch, *(QUICK_TESTS[name] for name in names), env=lean):
        return Outcome.KILLED
    if mutant and mutant.name in equivalents:
        return Outcome.SURVIVED
    return Outcome.SURVIVED if mutation.passes(scratch, *APE_TESTS) else Outcome.KILLED


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the tests on mutants of the contracts.")
    parser.add_argument("--only", default="", help="only the mutants whose name contains this")
    only = parser.parse_args().only
    if artifacts.stale():
        sys.exit("The artifacts are stale. Run `make artifacts` first.")

    gc.set_threshold(200_000)  # The compiler spends a quarter of its time in the collector.
    paths = sorted({path for name in current_builds() for path in artifacts.sources(name)})
    every = [mutant for path in paths for mutant in mutants(Source(path))]
    equivalents = mutation.read_equivalents(EQUIVALENTS)
    sys.exit(not mutation.run(every, partial(judge, equivalents), equivalents, only))


if __name__ == "__main__":
    main()
