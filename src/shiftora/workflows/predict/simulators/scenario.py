"""What every simulator is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Self

from eth_hash.auto import keccak
from eth_utils.hexadecimal import decode_hex

from shiftora.evidence.effects import (
    BlockTime,
    Effects,
    Emitted,
    NewContract,
    Payment,
    Slot,
    StorageWrite,
    keys_at_hand,
    words_of,
)
from shiftora.evidence.facts import Header, Json, Log, account_topic, quantity
from shiftora.evidence.plan import Step
from shiftora.rpc.chain_rules import number_shift
from shiftora.rpc.snapshot import Snapshot
from shiftora.rpc.traces import Frame, Trace, creations_in_frames, payments_in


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
SENDERS_COPY = "0x" + "c0b1" * 10
"""Where a sender's own code is kept while other code stands in for it."""

_MOST_ARGUMENTS = 16 * 32
"""Bytes at the end of init code that may be a constructor's arguments."""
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
    was_mined: bool = False
    """Whether it is a block of the chain, so that the hashes of earlier ones are known."""

    @classmethod
    def as_mined(cls, header: Header) -> Self:
        fields = header.raw
        return cls(
            BlockTime.of(header),
            base_fee=quantity(fields.get("baseFeePerGas") or "0x0"),
            tip=0,
            randomness=decode_hex(fields.get("mixHash") or "0x").rjust(32, b"\0"),
            coinbase=decode_hex(fields.get("miner") or "0x").rjust(20, b"\0"),
            gas_limit=quantity(fields.get("gasLimit") or hex(2**32)),
            was_mined=True,
        )


class Override(NamedTuple):
    """What an account holds when a scenario starts. None leaves it as it is."""

    balance: int | None = None
    code: bytes | None = None
    nonce: int | None = None
    storage: Mapping[int, int] | None = None

    def as_json(self) -> Json:
        slots = {f"0x{slot:064x}": f"0x{it:064x}" for slot, it in (self.storage or {}).items()}
        fields = {
            "balance": None if self.balance is None else hex(self.balance),
            "code": None if self.code is None else f"0x{self.code.hex()}",
            "nonce": None if self.nonce is None else hex(self.nonce),
            "stateDiff": slots,
        }
        return {name: value for name, value in fields.items() if value}


class Scenario(NamedTuple):
    """Steps from one sender, each in a block of its own. A contract's share one transaction."""

    steps: Sequence[Step]
    gas_limits: Sequence[int]
    timing: Timing = NEXT
    views: Sequence[Step] = ()
    """Calls to read after the last step."""
    with_reads: bool = False
    """Whether a run's `storage` should have the slots that were only read."""
    with_trails: bool = False
    """Whether a failure should say how it came about. Only py-evm can."""
    origin: str | None = None
    """Who sends the transactions, if not the snapshot's account."""
    state: Mapping[str, Override] = MappingProxyType({})

    def block(self, snapshot: Snapshot, index: int) -> SimulatedBlock:
        head, timing = snapshot.head, self.timing
        when = BlockTime(
            head.timestamp + timing.seconds + index * timing.second_gap,
            head.number + number_shift(snapshot) + timing.blocks + index * timing.block_gap,
        )
        noise = keccak(repr((timing, index)).encode())
        # Neither may rise in step with the number or the time, or it would pass for one of them.
        rise = 1 + max(timing.blocks - 1, 0) * _FEE_STEP
        fees = snapshot.market.going_rate + rise, snapshot.market.tip + rise
        gas_limit = max(head.gas_limit, *self.gas_limits[index : index + 1]) + 101 * timing.blocks
        return SimulatedBlock(when, *fees, noise, noise[:20], gas_limit)

    def message(self, snapshot: Snapshot, index: int) -> tuple[str, Step]:
        """Who sends a step's transaction, and what that is."""
        return self.origin or snapshot.account, self.steps[index]

    def overrides(self, snapshot: Snapshot) -> dict[str, Override]:
        sender = self.origin or snapshot.account
        own = self.state.get(sender, Override(nonce=None if self.origin else snapshot.nonce))
        return {**self.state, sender: own._replace(balance=self.balance(snapshot))}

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
    out_of_gas: bool = False
    """Whether that is known to be the cause."""


class Run(NamedTuple):
    """What one step did. Only a simulator that traces fills in its frames and its storage."""

    when: BlockTime
    logs: Sequence[Log]
    returned: bytes
    gas_used: int
    failure: Failure | None = None
    frames: Sequence[Frame] = ()
    storage: Mapping[Slot, tuple[int, int]] = MappingProxyType({})
    answers: Sequence[bytes | None] = ()
    """In the last step's run, what each of the scenario's views returned; None if it reverted."""

    @classmethod
    def of(cls, when: BlockTime, trace: Trace) -> Self:
        if trace.error:
            return cls(when, [], b"", trace.gas_used, Failure(trace.output, trace.error))
        returned = b"" if any(each.creates for each in trace.frames[:1]) else trace.output
        return cls(when, trace.logs, returned, trace.gas_used, None, trace.frames, trace.storage)

    def used_up(self, gas_limit: int) -> bool:
        """Whether a call in it may have run out of gas. Each caller keeps back a 64th."""
        return self.gas_used > gas_limit * 4 // 5

    @property
    def created(self) -> dict[str, bytes]:
        """The code of each new contract, in order, by address."""
        return {at: frame.output for at, frame in creations_in_frames(self.frames).items()}

    @property
    def init_codes(self) -> dict[str, bytes]:
        return {at: frame.input for at, frame in creations_in_frames(self.frames).items()}

    @property
    def written(self) -> list[Slot]:
        """The slots that it changed."""
        return [slot for slot, (before, after) in self.storage.items() if before != after]

    @property
    def payments(self) -> list[Payment]:
        return payments_in(self.frames)

    @property
    def implementations(self) -> dict[str, list[str]]:
        """A delegate call counts if its data was handed to the proxy, which a library's is not."""
        found: dict[str, list[str]] = {}
        outer: list[Frame] = []
        for frame in self.frames:
            outer = [each for each in outer if each.depth < frame.depth]
            if frame.kind == "DELEGATECALL" and outer and frame.input in outer[-1].input:
                proxy = next(each.to for each in reversed(outer) if each.kind != "DELEGATECALL")
                ran = found.get(proxy, [])
                if frame.to not in (proxy, *ran) and frame.to.lower() != SENDERS_COPY:
                    found[proxy] = [*ran, frame.to]
            outer.append(frame)
        return found

    @property
    def words(self) -> list[bytes]:
        """Those that may be the key of a map, the likeliest first."""
        words = []
        for frame in self.frames:
            arguments = frame.input[-_MOST_ARGUMENTS:] if frame.creates else frame.input[4:]
            words += [account_topic(frame.caller), account_topic(frame.to)]
            words += words_of(arguments[len(arguments) % 32 :] if frame.creates else arguments)
        values = (value for change in self.storage.values() for value in change)
        words += keys_at_hand(self.when, self.logs, [*values, 0, 1])
        words += [word for it in self.frames if not it.creates for word in words_of(it.output)]
        return list(dict.fromkeys(words))

    def effects(self, expected: Effects) -> Effects:
        """Code is hashed as far as `expected` knows it, and only its slots count if unchanged."""
        open_ = {it.address: (it.unknown_bytes, len(it.last_arguments)) for it in expected.creates}
        predicted = {write.place for write in expected.storage or ()}
        return Effects(
            events=list(map(Emitted.of, self.logs)),
            creates=[
                NewContract.of(at, frame.output, frame.input, *open_.get(at, ()))
                for at, frame in creations_in_frames(self.frames).items()
            ],
            traced=True,
            storage=[
                StorageWrite.of(slot, before, after)
                for slot, (before, after) in sorted(self.storage.items())
                if before != after or slot in predicted
            ],
            payments=self.payments,
            implementations=self.implementations,
            returned=self.returned,
        )


Tracer = Callable[[Scenario], list[Run]]
"""Runs each scenario from the same state. The runs end at the first step that fails."""
