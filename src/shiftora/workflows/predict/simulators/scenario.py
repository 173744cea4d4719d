"""What every simulator is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from eth_hash.auto import keccak

from shiftora.evidence.effects import BlockTime, Effects, Emitted, NewContract
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import Step
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.simulators import executor


class Timing(NamedTuple):
    """When the first step is mined, counted from the head, and how far apart the others are.

    No two have the same gaps, so the time of an earlier step's block cannot pass for a step's own.
    geth spaces the empty blocks in between by 12 seconds, so each gap leaves room for those.
    """

    blocks: int
    seconds: int
    block_gap: int
    second_gap: int


NEXT = Timing(1, 12, 1, 1)
SOON = Timing(2, 15, 2, 14)
MUCH_LATER = Timing(11, 8 * 86_400 + 3_667, 3, 29)
"""This exposes a time that is rounded, even to a week."""

VIEW_GAS = 5_000_000

_FEE_STEP = 1_100_000_007
"""Over a gwei, so that a fee which is logged in gwei moves too."""
_SPARE_ETHER = 10**16
"""For the fees that some chains charge beside gas."""


class SimulatedBlock(NamedTuple):
    """All that a sender cannot fix beforehand. Each value differs from one timing to the next."""

    when: BlockTime
    base_fee: int
    tip: int
    randomness: bytes
    coinbase: bytes
    gas_limit: int


class Override(NamedTuple):
    """What an account holds when a scenario starts. None leaves it as it is."""

    balance: int | None = None
    code: bytes | None = None

    def as_json(self) -> dict[str, str]:
        balance = {} if self.balance is None else {"balance": hex(self.balance)}
        return balance | ({} if self.code is None else {"code": f"0x{self.code.hex()}"})


class Scenario(NamedTuple):
    """Steps from one sender, each in a block of its own."""

    steps: Sequence[Step]
    gas_limits: Sequence[int]
    timing: Timing = NEXT
    views: Sequence[Step] = ()
    """Calls to read after the last step."""
    with_trails: bool = False
    """Whether a failure should say how it came about. Only py-evm can."""

    def block(self, snapshot: Snapshot, index: int) -> SimulatedBlock:
        head, timing = snapshot.head, self.timing
        when = BlockTime(
            head.timestamp + timing.seconds + index * timing.second_gap,
            head.number + timing.blocks + index * timing.block_gap,
        )
        noise = keccak(repr((timing, index)).encode())
        # Neither may rise in step with the number or the time, or it would pass for one of them.
        rise = 1 + max(timing.blocks - 1, 0) * _FEE_STEP
        fees = snapshot.market.going_rate + rise, snapshot.market.tip + rise
        gas_limit = max(head.gas_limit, *self.gas_limits[index : index + 1]) + 101 * timing.blocks
        return SimulatedBlock(when, *fees, noise, noise[:20], gas_limit)

    def message(self, snapshot: Snapshot, index: int) -> tuple[str, Step]:
        """Who sends a step's transaction, and what that is."""
        if origin := self._executor(snapshot):
            return origin, executor.through(snapshot.account, self.steps[index])
        return snapshot.account, self.steps[index]

    def overrides(self, snapshot: Snapshot) -> dict[str, Override]:
        origin, funded = self._executor(snapshot), Override(self.balance(snapshot))
        if not origin:
            return {snapshot.account: funded}
        held = max(snapshot.balance, sum(step.value for step in self.steps))
        return {
            snapshot.account: Override(held, executor.stand_in(origin)),
            executor.COPY: Override(code=snapshot.relay.code(snapshot.account)),
            origin: funded,
        }

    def _executor(self, snapshot: Snapshot) -> str | None:
        executed = snapshot.is_contract and all(step.to for step in self.steps)
        return executor.executor_for(self.timing) if executed else None

    def balance(self, snapshot: Snapshot) -> int:
        """Enough for the sender to pay. Whether it really can is checked apart from this."""
        block = self.block(snapshot, 0)
        gas = sum(self.gas_limits) * (block.base_fee + block.tip)
        value = sum(step.value for step in self.steps)
        return max(snapshot.balance, value) + gas + _SPARE_ETHER * self.timing.blocks


class Trail(NamedTuple):
    """How one call came to fail."""

    code: bytes
    counters: Sequence[int]
    """The program counters of its last instructions."""
    data: bytes


class Failure(NamedTuple):
    data: bytes
    """What it reverted with."""
    said: str
    trails: Sequence[Trail] = ()
    """The outermost call comes first."""


class Run(NamedTuple):
    """What one step did."""

    when: BlockTime
    logs: Sequence[Log]
    returned: bytes
    gas_used: int
    created: Mapping[str, bytes]
    """The code of each new contract that the simulator saw, in order, by address."""
    failure: Failure | None = None
    init_codes: Mapping[str, bytes] = MappingProxyType({})
    """Of the same contracts. Only a simulator that traces has these, and sees inner creations."""
    answers: Sequence[bytes | None] = ()
    """In the last step's run, what each of the scenario's views returned; None if it reverted."""
    by_node: bool = False
    """Whether the chain's own node ran it, and so by the chain's own rules."""

    def effects(self, expected: Effects) -> Effects:
        """Of a traced run. Code is hashed as far as `expected` knows it."""
        unknown = {new.address: new.unknown_bytes for new in expected.creates}
        return Effects(
            events=list(map(Emitted.of, self.logs)),
            creates=[
                NewContract.of(at, code, self.init_codes[at], unknown.get(at, 0))
                for at, code in self.created.items()
            ],
            traced=True,
            returned=self.returned,
        )
