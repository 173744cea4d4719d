"""The Sudoku solver's speed against lib-sudoku, and `sudoku check`'s memory as a collection grows.

lib-sudoku is written in Rust. It is GPL, so it is no dependency; put it on the path for one run:

    pip install --target .tools/peer lib-sudoku==2.2.0
    PYTHONPATH=.tools/peer python -m tests.benchmarks.solver

Exits 1 if the peer is missing, if hard, expert or sparse puzzles miss the speed budget, or if
memory grows.
"""

import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from shiftora.games.chance import Chance
from shiftora.games.sudoku.generator import DIFFICULTIES, generate
from shiftora.games.sudoku.grid import Grid, line
from shiftora.games.sudoku.solver import solutions
from tests.benchmarks.budgets import exit_on

PEER = "lib_sudoku"
SPEED_BUDGET = 10
BUDGETED = ("hard", "expert", "sparse")
"""The others are only reported. They need almost no search, so compiled code is as quick."""
GROWTH_BUDGET = 1.1
SIZES = (10_000, 100_000)
FORMATS = {
    "lines": ("", "{}\n", ""),
    "csv": ("id,puzzle\n", "1,{}\n", ""),
    "json": ("[", '{{"puzzle": "{}"}},', "{}]"),
    "xml": ("<opensudoku>", '<game data="{}"/>\n', "</opensudoku>"),
}


def sparse(seed: int) -> Grid:
    """A puzzle of about 21 givens, like those of the well-known hard collections.

    Drop a given; if that lets in a second solution, add one where the two differ; keep the result
    if it has one solution. Neither solver's time plays any part in the choice.
    """
    chance, puzzle = Chance(f"sparse {seed}"), generate("expert", seed)
    for _ in range(1000):
        trial = list(puzzle)
        trial[chance.choice([cell for cell in range(81) if puzzle[cell]])] = 0
        found = solutions(trial)
        if len(found) == 2:
            cell = chance.choice([cell for cell in range(81) if found[0][cell] != found[1][cell]])
            trial[cell] = chance.choice(found)[cell]
        if len(solutions(trial)) == 1:
            puzzle = tuple(trial)
    return puzzle


def timed(solve: Callable[[Grid], Sequence[int]], puzzles: list[Grid]) -> tuple[float, list[Grid]]:
    """Microseconds of CPU time for each puzzle, at the best of three runs, and the solutions."""
    times = []
    for _ in range(3):
        start = time.process_time()
        found = [solve(puzzle) for puzzle in puzzles]
        times.append(time.process_time() - start)
    return min(times) / len(puzzles) * 1e6, [tuple(solution) for solution in found]


def too_slow(peer: ModuleType) -> list[str]:
    """The sets that miss the budget. The commands always prove, so that is what counts."""
    sets = {name: [generate(name, seed) for seed in range(200)] for name in DIFFICULTIES}
    sets["sparse"] = [sparse(seed) for seed in range(100)]

    print("Microseconds a puzzle. The peer finds one solution; a proof also rules out a second.")
    print(f"{'set':8}{'givens':>8}{'solve':>8}{'prove':>8}{'peer':>8}{'/solve':>8}{'/prove':>8}")
    ratios = {}
    for name, puzzles in sets.items():
        givens = sum(81 - puzzle.count(0) for puzzle in puzzles) / len(puzzles)
        solve, ours = timed(lambda puzzle: solutions(puzzle, limit=1)[0], puzzles)
        prove, _ = timed(lambda puzzle: solutions(puzzle)[0], puzzles)
        theirs, answers = timed(lambda puzzle: peer.solve(list(puzzle)), puzzles)
        if answers != ours:
            sys.exit(f"the solvers disagree on the {name} puzzles")
        ratios[name] = theirs / prove
        times = f"{solve:8.0f}{prove:8.0f}{theirs:8.0f}"
        print(f"{name:8}{givens:8.1f}{times}{theirs / solve:8.1f}{ratios[name]:8.1f}")
    return [
        f"{name} puzzles: {ratios[name]:.1f} times the peer's speed, not {SPEED_BUDGET}"
        for name in BUDGETED
        if ratios[name] < SPEED_BUDGET
    ]


def peak_mib(collection: Path) -> float:
    """The peak resident memory of `sudoku check --json`."""
    command = [sys.executable, "-m", "shiftora", "sudoku", "check", str(collection), "--json"]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"sudoku check exited {child.returncode} on the {collection.name} collection")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def growing() -> list[str]:
    puzzles = [line(generate("easy", seed)) for seed in range(50)]
    print(f"Peak MiB of `sudoku check --json` for {SIZES[0]:,} and {SIZES[1]:,} puzzles.")
    misses = []
    with TemporaryDirectory() as folder:
        for name, (head, record, tail) in FORMATS.items():
            path, peaks = Path(folder, name), []
            for size in SIZES:
                with path.open("w") as file:
                    file.write(head)
                    file.writelines(record.format(puzzles[n % 50]) for n in range(size))
                    file.write(tail)
                peaks.append(peak_mib(path))
            print(f"{name:8}{peaks[0]:8.1f}{peaks[1]:8.1f}")
            if peaks[1] > GROWTH_BUDGET * peaks[0]:
                misses.append(f"{name}: memory grows with the collection")
    return misses


def main() -> None:
    if not importlib.util.find_spec(PEER):
        sys.exit(f"lib-sudoku is not installed, so no budget was checked.\n\n{__doc__}")
    # Memory first: a child's peak starts at its parent's, which is smallest now.
    misses = growing()
    print()
    exit_on(misses + too_slow(importlib.import_module(PEER)))


if __name__ == "__main__":
    main()
