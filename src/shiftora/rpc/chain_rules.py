"""Rules on which chains differ. Each is found by having the node run a few instructions."""

from shiftora.evidence.plan import Step
from shiftora.rpc import calls
from shiftora.rpc.fees import TRANSACTION_GAS_CAP
from shiftora.rpc.node import Call
from shiftora.rpc.snapshot import Snapshot

USUAL_CODE_LIMIT = 24_576  # EIP-170
_LARGER_CODE_LIMITS = (32_768, 49_152, 65_536, 131_072, 262_144)
_NO_CODE_LIMIT = 2**20


def most_gas(snapshot: Snapshot) -> int:
    """What one transaction can spend on execution: the cap of EIP-7825, or else a whole block."""
    if snapshot.head.gas_limit <= TRANSACTION_GAS_CAP:
        return snapshot.head.gas_limit
    reverts_unless_above = f"5a63{TRANSACTION_GAS_CAP:08x}10600e57600080fd5b"
    (uncapped,) = snapshot.read(_trial(reverts_unless_above))
    return snapshot.head.gas_limit if uncapped else TRANSACTION_GAS_CAP


def gas_bound(snapshot: Snapshot) -> str:
    """`most_gas` in words."""
    most = most_gas(snapshot)
    if most < snapshot.head.gas_limit:
        return f"this chain's cap of {most:,} gas for one transaction"
    return f"the {most:,} gas that a block of this chain holds"


def code_limit(snapshot: Snapshot) -> int:
    """The most bytes of runtime code. Init code may have twice as many (EIP-3860).

    It is that second limit which is tried, as so much runtime code may cost more than a block.
    """
    sizes = *_LARGER_CODE_LIMITS, _NO_CODE_LIMIT
    created = snapshot.read(*(_trial(f"62{2 * size:06x}600080f0") for size in sizes))
    # Before Shanghai, only runtime code has a limit.
    if created[-1] and not snapshot.read(_trial(f"61{USUAL_CODE_LIMIT + 1:04x}3df3"))[0]:
        return USUAL_CODE_LIMIT
    allowed = (size for size, gas in zip(sizes, created, strict=True) if gas)
    return max(allowed, default=USUAL_CODE_LIMIT)


def number_shift(snapshot: Snapshot) -> int:
    """How far `block.number` is from the block's own number. On Arbitrum it is Ethereum's."""
    head = snapshot.head.number
    (word,) = snapshot.read(calls.read(None, bytes.fromhex("433d5260203df3"), head).optional())
    shift = int.from_bytes(word) - head if word and len(word) == 32 else 0
    return 0 if shift == 1 else shift  # some nodes run a call in the next block


def _trial(init_code: str) -> Call[int | None]:
    """An estimate, as a node holds that to a transaction's limits, and need not so hold a call."""
    creation = Step(None, 0, bytes.fromhex(init_code))
    return calls.estimate("0x" + "c0b3" * 10, creation, None).optional()
