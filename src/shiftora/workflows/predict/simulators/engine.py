"""An engine runs transactions one after another, on top of one block of a chain."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from shiftora.evidence.facts import Json
from shiftora.evidence.plan import Step
from shiftora.rpc import calls
from shiftora.rpc.chain_rules import number_shift
from shiftora.rpc.snapshot import Snapshot
from shiftora.rpc.traces import Trace
from shiftora.workflows.predict.simulators.scenario import (
    Override,
    Run,
    Scenario,
    SimulatedBlock,
)


class Engine(Protocol):
    def override(self, address: str, override: Override) -> None: ...

    def run(self, message: Json, block: SimulatedBlock, with_reads: bool = False) -> Trace:
        """`message` is the parameter of a call. What it changes stays for the next one."""

    def answers(self, views: Sequence[Step], block: SimulatedBlock) -> list[bytes | None]: ...


def not_run(why: str) -> Trace:
    """For a transaction that no block would take, as with less gas than its data costs."""
    return Trace([], [], {}, b"", 0, why)


def runs_of(engine: Engine, snapshot: Snapshot, scenario: Scenario) -> Iterator[Run]:
    for address, override in scenario.overrides(snapshot).items():
        engine.override(address, override)
    for index in range(len(scenario.steps)):
        block = scenario.block(snapshot, index)
        snapshot.relay.assume_unused(f"0x{block.coinbase.hex()}")
        message = calls.message(*scenario.message(snapshot, index), scenario.gas_limits[index])
        message |= {"gasPrice": hex(block.base_fee + block.tip)}
        run = Run.of(block.when, engine.run(message, block, scenario.with_reads))
        if number_shift(snapshot):  # so nothing can be said to follow the block's own number
            run = run._replace(when=block.when._replace(number=snapshot.head.number))
        if scenario.views and index + 1 == len(scenario.steps) and not run.failure:
            run = run._replace(answers=engine.answers(scenario.views, block))
        yield run
        if run.failure:
            return
