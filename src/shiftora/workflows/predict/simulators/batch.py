"""A sender that is a contract makes all its steps in one transaction, which someone executes.

A Safe runs its own `execTransaction`, with its owners' approvals written into its storage. Any
other contract is replaced by code that stands in for it, and passes other callers on to a copy.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from eth_hash.auto import keccak
from eth_utils.hexadecimal import encode_hex

from shiftora.evidence import safe
from shiftora.evidence.effects import Slot
from shiftora.evidence.judge.execution import logs_of_calls
from shiftora.evidence.plan import Step
from shiftora.evidence.safe import SafeTransaction
from shiftora.rpc.safes import SafeAccount, multi_sends, safe_account
from shiftora.rpc.snapshot import Snapshot
from shiftora.rpc.traces import Frame
from shiftora.workflows.predict.simulators.scenario import (
    SENDERS_COPY,
    Override,
    Run,
    Scenario,
    Tracer,
)

_MULTI_SEND = "0x" + "c0b4" * 10
"""On a chain that has no MultiSendCallOnly, the stand-in does its work from here."""


def is_batch(snapshot: Snapshot, scenario: Scenario) -> bool:
    return snapshot.is_contract and not scenario.origin and all(it.to for it in scenario.steps)


def as_transaction(snapshot: Snapshot, scenario: Scenario) -> Scenario:
    """A scenario whose one step is the transaction that makes all of this one's."""
    if not (account := safe_account(snapshot)):
        return by_stand_in(snapshot, scenario, scenario.steps)
    origin, state = _executor(snapshot, scenario, account), {}
    deployed = multi_sends(snapshot, account) if scenario.steps[1:] else []
    if scenario.steps[1:] and not deployed:
        snapshot.relay.assume_unused(_MULTI_SEND)
        state[_MULTI_SEND] = Override(code=_stand_in(origin))
    transaction = SafeTransaction.of(scenario.steps, next(iter(deployed), _MULTI_SEND))
    hash_ = safe.signed_hash(account.domain, next(transaction.message_hashes([account.nonce])))
    signers = account.owners[: account.threshold]
    approvals = {safe.approval_slot(owner, hash_): 1 for owner in signers}
    state[snapshot.account] = Override(_held(snapshot, scenario), storage=approvals)
    step = Step(snapshot.account, 0, transaction.calldata(approved_by=signers))
    gas = [max(scenario.gas_limits)]
    return scenario._replace(steps=[step], gas_limits=gas, origin=origin, state=state)


def by_stand_in(snapshot: Snapshot, scenario: Scenario, *batches: Sequence[Step]) -> Scenario:
    """A transaction for each batch. Unlike a Safe, the stand-in passes on why a call failed."""
    origin = _executor(snapshot, scenario, None)
    snapshot.relay.assume_unused(SENDERS_COPY)
    return scenario._replace(
        steps=[Step(snapshot.account, 0, safe.multi_send_calldata(each)) for each in batches],
        gas_limits=[max(scenario.gas_limits)] * len(batches),
        origin=origin,
        state={
            snapshot.account: Override(_held(snapshot, scenario), _stand_in(origin)),
            SENDERS_COPY: Override(code=snapshot.relay.code(snapshot.account)),
        },
    )


def runs_in_batch(trace: Tracer, snapshot: Snapshot, scenario: Scenario) -> Iterator[Run]:
    """A step's run is what the batch does with it, less what it does when it ends before it."""
    before = Run(scenario.block(snapshot, 0).when, [], b"", 0)
    for count, step in enumerate(scenario.steps, 1):
        views = scenario.views if count == len(scenario.steps) else ()
        so_far = scenario._replace(steps=scenario.steps[:count], views=views)
        (run,) = trace(as_transaction(snapshot, so_far))
        if run.failure:
            (told,) = trace(by_stand_in(snapshot, so_far, so_far.steps))
            yield told if told.failure else run
            return
        run = without_the_safes_own(snapshot, run)
        frames = _frames_of(snapshot.account, step, run.frames)
        yield run._replace(
            logs=run.logs[len(before.logs) :],
            returned=frames[0].output if frames else b"",
            gas_used=max(run.gas_used - before.gas_used, 1),  # a refund may outweigh the step
            frames=frames,
            storage=_storage_since(before, run, {frame.to for frame in frames}),
        )
        before = run


def without_the_safes_own(snapshot: Snapshot, run: Run) -> Run:
    """Less the logs around the calls and the rise of the nonce, as the judge leaves those out."""
    if run.failure or not safe_account(snapshot):
        return run
    nonce = Slot(snapshot.account, safe.NONCE_SLOT)
    storage = {slot: change for slot, change in run.storage.items() if slot != nonce}
    return run._replace(logs=logs_of_calls(snapshot.account, run.logs), storage=storage)


def _frames_of(account: str, step: Step, frames: Sequence[Frame]) -> list[Frame]:
    """The batch's last call, with all inside it."""
    found = [
        index
        for index, each in enumerate(frames)
        if (each.kind, each.caller, each.to, each.input) == ("CALL", account, step.to, step.data)
    ]
    if not found:  # a tracer may leave out a call to a precompile
        return []
    call, *later = frames[min(reversed(found), key=lambda index: frames[index].depth) :]
    inside = takewhile(lambda each: each.depth > call.depth, later)
    return [each._replace(depth=each.depth - call.depth) for each in (call, *inside)]


def _storage_since(before: Run, run: Run, called: set[str]) -> dict[Slot, tuple[int, int]]:
    now = {slot: (first, first) for slot, (first, _) in before.storage.items()} | dict(run.storage)
    return {
        slot: (before.storage[slot][1] if slot in before.storage else first, last)
        for slot, (first, last) in now.items()
        if slot.address in called
    }


def _held(snapshot: Snapshot, scenario: Scenario) -> int:
    """Whether the sender really has the ether is checked apart from this."""
    return max(snapshot.balance, sum(step.value for step in scenario.steps))


def _executor(snapshot: Snapshot, scenario: Scenario, account: SafeAccount | None) -> str:
    """It differs from one timing to the next. A Safe's guard may let only an owner execute."""
    owners = account.owners if account and account.is_guarded else ()
    if with_keys := [owner for owner in owners if not snapshot.relay.code(owner)]:
        return with_keys[scenario.timing.blocks % len(with_keys)]
    made_up = encode_hex(keccak(f"executor {scenario.timing}".encode())[:20])
    snapshot.relay.assume_unused(made_up)
    return made_up


def _stand_in(executor: str) -> bytes:
    """It takes the calldata of `multiSend`, and gives back the output of the last call made."""
    return bytes.fromhex(
        "363d3d37"  # copy the calldata to memory
        f"3373{executor[2:]}14603c57"  # if the caller is the executor, go to 0x3c
        f"3d3d363d73{SENDERS_COPY[2:]}5af4608e56"  # DELEGATECALL the copy, and go to 0x8e
        f"5b73{SENDERS_COPY[2:]}3b50"  # 0x3c: warm the copy, so that a call back costs little more
        "60016044"  # the stack holds whether the last call succeeded, and where the next starts
        "5b9050"  # 0x58: for each call,
        "60006000826035015183605501"  # take its data,
        "8460150151856001015160601c5af1"  # its value and its recipient, and CALL;
        "90806035015101605501"  # step past it;
        "803660549003118216605857"  # if it succeeded and another fits in the calldata, go to 0x58
        "50"
        "5b3d600060003e3d600082609d57fd"  # 0x8e: revert with the output if that failed,
        "5bf3"  # 0x9d: or else return it
    )
