"""Replaying gathered logs, and asking again for those that the counters show to be missing."""

import heapq
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from shiftora.games.game import S
from shiftora.games.replay.events import Events
from shiftora.games.replay.replay import Gap, Played, Replay
from shiftora.rpc import calls, snapshot
from shiftora.rpc.calls import MinedLog
from shiftora.rpc.logs import Scanner

_BATCH = 50


class Unserved(Gap):
    """The events that are missing are the oldest, which is how a node that prunes logs answers."""

    def __init__(self, events: Events[Any], oldest: MinedLog | None) -> None:
        self.first_served = oldest.block if oldest else events.last
        what = f"before block {oldest.block}" if oldest else "at all"
        why = f"it said: {events.gone.said}" if events.gone else "it may have pruned old logs"
        super().__init__(
            f"the node serves none of this wallet's {events.game.name} events {what}, though the "
            f"contract counts some ({why}); use a node that keeps more history"
        )


def play(scanner: Scanner, events: Events[S], replay: Replay[S], goal: S | None) -> None:
    """Apply every log, and reach the `goal` state if there is one. Raises `Divergence`."""
    waiting = events.in_order()  # a sorted list is a heap
    while True:
        try:
            while waiting:
                replay.apply(waiting[0])
                heapq.heappop(waiting)
            return replay.require_reached(goal, events.last) if goal else None
        except Gap:
            first = replay.steps[-1].block if replay.steps else events.first
            last = waiting[0].block if waiting else events.last
            pruned = events.gone and not replay.steps
            found = [] if pruned else _ask_again(scanner, events, first, last)
            if not found and not replay.steps:
                raise Unserved(events, waiting[0] if waiting else None) from None
            if not found:
                raise
            for log in found:
                heapq.heappush(waiting, log)


def _ask_again(scanner: Scanner, events: Events[Any], first: int, last: int) -> list[MinedLog]:
    for start, end in _ranges(first, last, scanner.span):
        if found := _fetch(scanner, events, start, end):
            return found
    return []


def _ranges(first: int, last: int, span: int) -> Iterator[tuple[int, int]]:
    """The ends come first: an answer that was cut short, or a node that lags, loses logs there."""
    ends = {(first, min(first + span - 1, last)), (max(last - span + 1, first), last)}
    for pause in (0, *snapshot.CATCH_UP_PAUSES):
        time.sleep(pause)
        yield from sorted(ends)
    yield first + 1, last


def _fetch(scanner: Scanner, events: Events[Any], first: int, last: int) -> list[MinedLog]:
    queries = scanner.back([events.address], first, last)
    return events.add(log for _, logs in queries for log in logs)


def check_round_ends(
    scanner: Scanner, events: Events[S], start: S | None, steps: list[Played]
) -> list[int] | None:
    """No counter follows the last move of an abandoned round, so ask what the state was then.

    `start` is the contract's state before the steps, if that is known.
    Returns the rounds whose ends the node cannot show, or None if it found more logs to replay.
    """
    if start and start.active and steps:
        held = steps[0]._replace(round=start.round, moves=start.moves, block=events.first)
        steps = [held._replace(solved=False), *steps]
    ends = [(a, b) for a, b in pairwise(steps) if a.round != b.round and not a.solved]
    unshown, found = [], False
    for at in range(0, len(ends), _BATCH):
        some = ends[at : at + _BATCH]
        states = scanner.node.batch(*(events.state_at(reset.block - 1) for _, reset in some))
        for (end, reset), state in zip(some, states, strict=True):
            if state and (state.round, state.moves) > (end.round, end.moves):
                if _ask_again(scanner, events, end.block, reset.block):
                    return None
                raise Gap(
                    f"gap in {end.game}: the events of round {end.round} end at move {end.moves}, "
                    f"but at block {reset.block - 1} the contract was at move {state.moves}"
                )
            rest = _earlier_in_block(scanner, events, reset) if state else None
            if rest is None:
                unshown.append(end.round)
                narrow = min(end.block + scanner.span - 1, reset.block)
                rest = _fetch(scanner, events, end.block, narrow)
            found |= bool(rest)
    return None if found else unshown


def _earlier_in_block(scanner: Scanner, events: Events[Any], step: Played) -> list[MinedLog] | None:
    """The logs that the state at the parent block knows nothing of. None if the node won't say."""
    if step.transaction_index == step.log_index == 0:
        return []
    receipts = scanner.node.ask(calls.block_receipts(step.block).if_kept())
    return events.add_from_receipts(receipts) if receipts else None
