"""What a node can say about a Safe's batch before anyone signs it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from shiftora.builds.abi import AbiFunction
from shiftora.errors import Refused
from shiftora.evidence import safe
from shiftora.evidence.cost import ether
from shiftora.evidence.directory import Directory
from shiftora.evidence.plan import PlannedStep, Step
from shiftora.evidence.safe import SafeTransaction
from shiftora.rpc import calls
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.gas import gas_ceiling
from shiftora.workflows.predict.recheck import difference_in
from shiftora.workflows.predict.simulators import trace
from shiftora.workflows.predict.simulators.scenario import Scenario

_VERSION = AbiFunction({"name": "VERSION", "inputs": [], "outputs": [{"type": "string"}]})
_NONCE = AbiFunction({"name": "nonce", "inputs": [], "outputs": [{"type": "uint256"}]})


class SafeChoices(NamedTuple):
    nonce: int | None = None
    """The Safe's next, unless other transactions are queued before this one."""
    multi_send: str | None = None


class SafeHashes(NamedTuple):
    """What the owners see. A Ledger shows the domain's and the message's."""

    nonce: int
    multi_send: str | None
    domain: bytes
    message: bytes

    @property
    def signed(self) -> bytes:
        return safe.signed_hash(self.domain, self.message)


def require_as_reviewed(
    snapshot: Snapshot,
    planned: Sequence[PlannedStep],
    directory: Directory,
    say: Callable[[str], None],
) -> None:
    """Each review was made on its own, but in a batch each call finds what the last one left."""
    steps = [each.step for each in planned]
    if (value := sum(step.value for step in steps)) > snapshot.balance:
        say(f"Warning: the calls send {ether(value)}, but the Safe has {ether(snapshot.balance)}")
    try:
        (runs,) = trace(
            snapshot, [Scenario(steps, [gas_ceiling(snapshot)] * len(steps), with_reads=True)]
        )
    except Refused as refusal:
        say(f"Warning: the calls were not tried in order, as {refusal}")
        return
    for number, (each, run) in enumerate(zip(planned, runs, strict=False), 1):
        which = f"call {number} ({directory.title(each)})"
        kind, change = difference_in(run, each, directory) or (None, None)
        if kind == "returned":  # no receipt shows a result, so the verdict is not at stake
            say(f"Warning: {which} is not as reviewed: {change}")
        elif change and number == 1:
            raise Refused(f"{which} would diverge, as {change}; make a new review")
        elif change:
            raise Refused(
                f"{which} would diverge after the calls before it, as {change}; export it on its "
                "own, or export without --rpc and give the batch to `preview --transactions`"
            )


def hashes_of(
    snapshot: Snapshot, steps: Sequence[Step], choices: SafeChoices
) -> Iterator[SafeHashes]:
    """One for each MultiSendCallOnly that Safe's app may use. The Safe itself confirms each."""
    node, account, block = snapshot.node, snapshot.account, snapshot.head.number

    def view(function: AbiFunction) -> Any:
        returned = node.ask(calls.read(account, function.calldata([]), block).optional())
        if not (values := function.results(returned or b"")):
            raise Refused(f"{account} is not a Safe on this chain")
        return values[0]

    version, next_nonce = view(_VERSION), view(_NONCE)
    nonce = next_nonce if choices.nonce is None else choices.nonce
    if nonce < next_nonce:
        raise Refused(f"the Safe has used nonce {nonce}; its next is {next_nonce}")
    known = (
        [choices.multi_send] if choices.multi_send else safe.CALL_ONLY_BY_VERSION.get(version, ())
    )
    targets = [at for at in known if safe.is_multi_send(at, node.ask(calls.code(at, block)))]
    if steps[1:] and not targets:
        raise Refused(
            f"there is no MultiSend at {' or '.join(known) or 'any known address'} for a Safe of "
            f"version {version[:20]}; --multi-send names the one that the Safe's app uses"
        )
    domain = safe.domain_hash(snapshot.chain_id, account)
    for target in targets if steps[1:] else [None]:
        transaction = SafeTransaction.of(steps, str(target))
        hashes = SafeHashes(nonce, target, domain, next(transaction.message_hashes([nonce])))
        own = node.ask(calls.read(account, transaction.hash_query(nonce), block).optional())
        if own != hashes.signed:
            raise Refused(
                "the Safe works out another hash; versions before 1.3.0 are not supported"
            )
        yield hashes
