"""Run every exhaustive check on the packaged bytecode: python -m tests.checks.exhaust [--seed N]"""

import argparse
import time
from collections.abc import Callable
from itertools import product
from random import Random

from shiftora.builds.registry import current_build
from tests.checks import random_play, sudoku, tiles
from tests.checks.games import FIRST_SUDOKU, SUDOKU, TILES
from tests.checks.referee import Referee, TwinReferee

RANDOM_ACTIONS = 250_000


def run(title: str, referee: Referee, check: Callable[..., None], *arguments: object) -> None:
    started = time.process_time()
    check(referee, *arguments)
    seconds = time.process_time() - started
    print(f"{title}: {referee.outcomes.total():,} actions agree ({seconds:.0f} s of CPU)")
    for outcome, count in referee.outcomes.most_common():
        print(f"{count:>12,}  {outcome}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Hold the bytecode against the Python model.")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the random actions")
    rng = Random(parser.parse_args().seed)

    for game in (TILES, SUDOKU):
        print(f"{game.contract} runtime hash {current_build(game.contract).runtime_hash}")
    boards = tiles.reachable_boards()
    placements = list(product(range(81), sudoku.DIGITS))
    run(f"Tiles, {len(boards):,} boards by 9 cells", Referee(TILES), tiles.slide_every_cell, boards)
    run("Tiles, random play", Referee(TILES), random_play.play_tiles, RANDOM_ACTIONS, rng)
    run(
        "Sudoku, every ordered pair of cells by digit",
        Referee(SUDOKU),
        sudoku.repeat_digits,
        placements,
    )
    run("Sudoku, every pair of digits by cell", Referee(SUDOKU), sudoku.mix_digits, range(81))
    run("Sudoku, every cell and digit last", Referee(SUDOKU), sudoku.finish_in, placements)
    run("Sudoku, every bit of a packed board", Referee(SUDOKU), sudoku.flip_bits, range(512))
    twins = TwinReferee(SUDOKU, FIRST_SUDOKU)
    run("Sudoku, random play", twins, random_play.play_sudoku, RANDOM_ACTIONS, rng)
    print(f"{twins.compared:,} of its writes and reads were the same on the first build")


if __name__ == "__main__":
    main()
