"""Run every exhaustive check on the packaged bytecode: python -m checks.exhaust [--seed N]"""

import argparse
import time
from collections.abc import Callable
from itertools import product
from random import Random
from typing import Any

from checks import random_play, sudoku, tiles
from checks.games import SUDOKU, TILES
from checks.referee import Referee
from shiftora.builds.registry import current_build
from shiftora.games.game import Game

RANDOM_ACTIONS = 250_000


def run(title: str, game: Game[Any], check: Callable[..., None], *arguments: object) -> None:
    referee, started = Referee(game), time.process_time()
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
    run(f"Tiles, {len(boards):,} boards by 9 cells", TILES, tiles.slide_every_cell, boards)
    run("Tiles, random play", TILES, random_play.play_tiles, RANDOM_ACTIONS, rng)
    run("Sudoku, every ordered pair of cells by digit", SUDOKU, sudoku.repeat_digits, placements)
    run("Sudoku, every pair of digits by cell", SUDOKU, sudoku.mix_digits, range(81))
    run("Sudoku, every cell and digit last", SUDOKU, sudoku.finish_in, placements)
    run("Sudoku, random play", SUDOKU, random_play.play_sudoku, RANDOM_ACTIONS, rng)


if __name__ == "__main__":
    main()
