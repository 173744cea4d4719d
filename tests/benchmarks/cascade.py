"""The cost of messages: `python -m tests.benchmarks.cascade [--no-broker]`.

First, 30-clue puzzles are entered as moves on each transport, and by a direct bitmask propagation
of the same two rules. Then 10 and 100 games are played at once, with the log, as the server does.
"""

import asyncio
import gc
import os
import statistics
import tempfile
import time
import tracemalloc
from collections import defaultdict
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import click

from shiftora.games.practice import Practice, open_practice
from shiftora.games.practice.board import Board
from shiftora.games.practice.ledger import Ledger
from shiftora.games.practice.transports import TRANSPORTS, transport_named
from shiftora.games.sudoku.generator import generate
from shiftora.games.sudoku.grid import EMPTY_GRID, PEERS, UNITS, Grid
from shiftora.games.sudoku.rules import Placement
from tests.benchmarks.budgets import exit_on
from tests.tools.broker import BROKERS, throwaway_broker

ROUNDS = 9
BUDGETS = {
    "rx": ("bitmask", 25),
    "channels": ("bitmask", 50),
    "rabbitmq": ("channels", 60),
    "kafka": ("rabbitmq", 3),
}

Moves = list[Placement]


def thirty_clue_puzzles(count: int) -> list[Moves]:
    puzzles = (generate("medium", seed) for seed in range(100))
    clues = ([(cell, digit) for cell, digit in enumerate(grid) if digit] for grid in puzzles)
    thirty = (moves for moves in clues if len(moves) == 30)
    return [next(thirty) for _ in range(count)]


def by_bitmask(moves: Moves) -> Grid:
    """After each move: strike peers and place naked singles, then scan for hidden ones."""
    grid, candidates = [0] * 81, [0x1FF] * 81
    for cell, digit in moves:
        forced = [(cell, 1 << digit - 1)]
        while forced:
            cell, bit = forced.pop()
            if not grid[cell]:
                grid[cell], candidates[cell] = bit.bit_length(), 0
                for peer in PEERS[cell]:
                    if candidates[peer] & bit:
                        left = candidates[peer] = candidates[peer] ^ bit
                        if not left & left - 1:
                            forced.append((peer, left))
            if not forced:
                for unit in UNITS:
                    once = twice = 0
                    for cell in unit:
                        twice |= once & candidates[cell]
                        once |= candidates[cell]
                    if only := once & ~twice:
                        forced += [(c, candidates[c] & only) for c in unit if candidates[c] & only]
    return tuple(grid)


async def by_messages(ledger: Ledger, moves: Moves) -> Grid:
    board = Board(ledger)
    cascade = await board.start(EMPTY_GRID)
    for cell, digit in moves:
        if cascade.changed_by(cell, digit):
            cascade = await board.move(cell, digit)
    return cascade.grid


def use_broker(url: str) -> None:
    """Name the broker for the next transport that is made."""
    os.environ["SHIFTORA_BROKER"] = url


async def entry_times(brokers: dict[str, str], puzzles: list[Moves]) -> dict[str, float]:
    """Mean seconds a puzzle, from each one's best round. The contestants take turns.

    `brokers` has each transport to time, with its broker's URL if it needs one.
    """
    times: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    async with AsyncExitStack() as stack:
        ledgers = {}
        for name, url in brokers.items():
            use_broker(url)
            ledgers[name] = await stack.enter_async_context(Ledger(transport_named(name)))
        for index, moves in list(enumerate(puzzles)) * ROUNDS:
            start = time.perf_counter()
            expected = by_bitmask(moves)
            times["bitmask", index].append(time.perf_counter() - start)
            for name, ledger in ledgers.items():
                start = time.perf_counter()
                grid = await by_messages(ledger, moves)
                times[name, index].append(time.perf_counter() - start)
                if grid != expected:
                    raise SystemExit(f"{name} reached another grid than the bitmask did")
    return {
        name: statistics.mean(min(times[name, index]) for index in range(len(puzzles)))
        for name in ("bitmask", *ledgers)
    }


async def play_at_once(practice: Practice, puzzles: list[Moves], games: int) -> list[float]:
    """The latency of every move, when each game sends its next as soon as it has an answer."""
    latencies = []

    async def play(moves: Moves) -> None:
        game = await practice.create()
        for cell, digit in moves:
            start = time.perf_counter()
            await practice.move(game.saved.id, cell, digit)
            latencies.append(time.perf_counter() - start)

    await asyncio.gather(*(play(puzzles[game % len(puzzles)]) for game in range(games)))
    return latencies


async def load(name: str, puzzles: list[Moves], games: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        async with open_practice(Path(folder), name) as practice:
            start = time.perf_counter()
            latencies = await play_at_once(practice, puzzles, games)
            rate = len(latencies) / (time.perf_counter() - start)
            tracemalloc.start()  # on a second set of games, as tracing is slow
            await play_at_once(practice, puzzles, games)
            gc.collect()
            held, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
    cuts = statistics.quantiles(latencies, n=100)
    return (
        f"{name:<9}{games:>6}{cuts[49] * 1e3:>11.1f}{cuts[98] * 1e3:>9.1f}{rate:>9.0f}"
        f"{held / games / 1024:>12.0f}{peak / 2**20:>10.1f}"
    )


@click.command()
@click.option("--no-broker", is_flag=True, help="Leave out the brokers, and so miss their budgets.")
def main(no_broker: bool) -> None:
    puzzles = thirty_clue_puzzles(5)
    with ExitStack() as stack:
        brokers = {name: "" for name in TRANSPORTS if name not in BROKERS}
        if not no_broker:
            brokers |= {name: stack.enter_context(throwaway_broker(name)).url for name in BROKERS}
        times = asyncio.run(entry_times(brokers, puzzles))
        print(f"Entering a 30-clue puzzle as moves\n{'bitmask':<9}{times['bitmask'] * 1e3:8.2f} ms")
        misses = [f"{name}: not measured" for name in TRANSPORTS if name not in brokers]
        for name in brokers:
            peer, budget = BUDGETS[name]
            ratio = times[name] / times[peer]
            if ratio > budget:
                misses.append(f"{name}: {ratio:.1f} times {peer}, over {budget}")
            print(f"{name:<9}{times[name] * 1e3:8.2f} ms {ratio:6.1f} x {peer} (budget {budget})")
        print("\nGames at once, each move logged; memory is Python's heap")
        print("transport games  median ms   p99 ms  moves/s  KiB a game  peak MiB")
        for name, url in brokers.items():
            use_broker(url)
            for games in (10, 100):
                print(asyncio.run(load(name, puzzles, games)), flush=True)
    exit_on(misses)


if __name__ == "__main__":
    main()
