"""The rest of a stopped release: the steps that the chain does not show to have run."""

import re
from collections.abc import Iterator

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.creation import is_contract
from shiftora.evidence.facts import Mined
from shiftora.evidence.judge.execution import execution_of, safes_in
from shiftora.evidence.labels import Label
from shiftora.evidence.plan import MAX_STEPS, Plan, PlannedStep, Step
from shiftora.rpc import calls
from shiftora.rpc.flight import ONE_LOOK, TOO_LONG_AGO, UNKNOWN_HASH, Flight, Landed, Wait, follow
from shiftora.rpc.logs import FAR, Scanner
from shiftora.rpc.node import Node
from shiftora.text import plural
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.found import FoundSteps
from shiftora.workflows.check.release.progress import Progress
from shiftora.workflows.predict.proposal import Proposal


class Rest:
    """A step that reverted did nothing, so it is in the rest. One that diverged never is."""

    def __init__(self, files: ReleaseFiles, until_final: Wait) -> None:
        self._files, self._node, self._release = files, files.node, files.release
        self._plan, self._found = files.release.plan, _final_steps(files, until_final)
        self._head = files.head()
        self._nonce = self._node.ask(calls.nonce(self._plan.sender, self._head))
        self._moved = dict(self._created_elsewhere())
        """Where each contract is, or will be, by the address that the preview gave it."""
        self._left: list[PlannedStep] = []
        self.steps: list[Step] = []
        self._choose_steps()

    @property
    def labels(self) -> dict[str, Label]:
        """The stopped preview's words for what it did not create."""
        created = {creation.address for creation in self._plan.contracts.values()}
        return {at: label for at, label in self._plan.labels.items() if at not in created}

    @property
    def varied(self) -> list[str]:
        """What `--vary` named in the stopped preview, as far as it bears on the rest."""
        directory, out = self._release.directory, self._files.out
        fields = directory.varied(each.model_copy(update={"storage": None}) for each in self._left)
        touched = {directory.name(at) for each in self._left for at in each.addresses}
        known = {directory.name(new.address) for each in self._left for new in each.creates}
        known |= self._files.manifest.contracts.keys() if out else set()
        return fields + [
            f"{change.contract}.{change.view}"
            for change in self._plan.changes or ()
            if change.approximate and change.contract in touched & known
        ]

    def require_fits(self, rest: Plan) -> None:
        """Refuse the rest's preview if the sender has moved on, or if a step would use an address
        that does not hold the contract which the release meant."""
        if rest.nonce != self._nonce:
            raise NotKnownYet(f"{rest.sender} sent a transaction just now; run this command again")
        there = {new.address for step in rest.steps for new in step.creates}
        there |= {entry.address for entry in self._files.manifest.contracts.values()}
        ran = [self._plan.steps[n].step for n, each in self._found.steps.items() if each.ran]
        for name, creation in self._plan.contracts.items():
            address = creation.address
            if address not in there and any(
                _uses_address(step, address) for step in self.steps + ran
            ):
                raise Refused(
                    f"the release uses {name} at {address}, but has not created it there and no "
                    "longer can; preview a script of only the steps that you still want"
                )

    def _created_elsewhere(self) -> Iterator[tuple[str, str]]:
        """A factory's child is at another address if someone else used the factory first."""
        for index, outcome in self._found.unmatched.items():
            seen = outcome.observed.creates if outcome.observed else []
            for new, made in zip(self._plan.steps[index].creates, seen, strict=False):
                if self._found.steps[index].ran and new.code_hash == made.code_hash:
                    yield new.address, made.address

    def _choose_steps(self) -> None:
        """A step may also have run at another nonce: in an earlier rest, or sent by hand."""
        sender, mined = self._plan.sender, self._found.steps
        ran = {index for index, each in mined.items() if each.ran}
        others = [] if self._plan.salt or len(ran) == len(self._plan.steps) else self._other_calls()
        for index, planned in enumerate(self._plan.steps):
            if index in ran:
                continue
            step, nonce = self._relocated(planned.step), self._nonce + len(self.steps)
            if twin := next((each for each in others if each[0] in (step, planned.step)), None):
                others.remove(twin)
                step, nonce = twin
            else:
                self._left.append(planned)
                self.steps.append(step)
            if address := step.created_address(sender, nonce):
                self._moved[planned.creates[0].address] = address

    def _relocated(self, step: Step) -> Step:
        """In one pass, as one contract may move to the address that was another's."""
        moved = {decode_hex(old): decode_hex(new) for old, new in self._moved.items()}
        pattern = b"|".join(map(re.escape, moved))
        data = re.sub(pattern, lambda old: moved[old[0]], step.data) if moved else step.data
        return Step(step.to and self._moved.get(step.to, step.to), step.value, data)

    def _other_calls(self) -> list[tuple[Step, int]]:
        """What else the sender has done since the preview, each with its transaction's nonce."""
        found = []
        for mined in self._other_transactions():
            execution = execution_of(self._plan, mined)
            if execution.by_safe and self._plan.sender not in safes_in(mined.receipt.logs):
                continue  # the call in it failed
            if execution.by_safe and execution.calls is None:
                raise Refused(
                    f"{mined.transaction.hash} does not show which calls the Safe made, so a step "
                    "may have run in it; preview a script of only the steps that you still want"
                )
            if mined.receipt.succeeded:
                found += [(call, mined.transaction.nonce) for call in execution.calls or ()]
        return found

    def _other_transactions(self) -> Iterator[Mined]:
        sender, steps = self._plan.sender, self._found.steps
        own = {each.transaction for each in steps.values() if each.ran}
        if is_contract(self._node.ask(calls.code(sender, self._head))):
            hashes = executions_since(self._node, self._plan, self._head)
            flights = [Flight(hash=hash_) for hash_ in hashes if hash_ not in own]
        else:
            nonces = range(self._release.nonce_of(0), self._nonce)[: 2 * MAX_STEPS]
            flights = [
                Flight(
                    hash=listed.transaction if listed else UNKNOWN_HASH, sender=sender, nonce=nonce
                )
                for index, nonce in enumerate(nonces)
                for listed in [steps.get(index)]
            ]
            flights = [flight for flight in flights if flight.hash not in own]
        if len(flights) > MAX_STEPS:
            raise Refused(
                f"{sender} has sent more than {MAX_STEPS:,} transactions since the preview, which "
                "is too many to search for its steps; preview a script of those that you still want"
            )
        for flight in flights:
            found = follow(self._node, flight, ONE_LOOK)
            if isinstance(found, Landed):
                if found.mined.transaction.hash not in own:
                    yield found.mined
            elif found.verdict != "replaced" or found == TOO_LONG_AGO:
                raise NotKnownYet(
                    f"the node does not show all that {sender} has sent since the preview, so a "
                    "step may have run; run this command again, with an archive node if that was "
                    "long ago"
                )


def executions_since(node: Node, plan: Plan, head: int) -> list[str]:
    """The transactions in which a plan's sender, a contract, has logged since it was made."""
    scan = Scanner(node, None, FAR).back([plan.sender], (plan.block or 0) + 1, head)
    logs = sorted(log for _, some in scan for log in some)
    return list(dict.fromkeys(log.transaction_hash for log in logs))


def require_none_made(node: Node, proposal: Proposal) -> None:
    """A Safe's nonce is no part of a preview, so nothing else keeps its batch from paying twice."""
    plan = proposal.plan
    if plan.kind == "review" or plan.salt:
        return
    left = Rest(ReleaseFiles(node.reader(), proposal, None), ONE_LOOK).steps
    if made := len(plan.steps) - len(left):
        rest = f"`shiftora preview --transactions {proposal.source}` gives the rest"
        raise Refused(
            f"the Safe has made {made} of these {plural(len(plan.steps), 'step')} since the "
            f"preview; {rest if left else 'to make them again, make a new preview'}"
        )


def _final_steps(files: ReleaseFiles, until_final: Wait) -> FoundSteps:
    """After a reorg, a step that reverted or lost its nonce could run after all."""
    progress = Progress(files, ONE_LOOK)
    found = progress.found
    while True:
        progress.catch_up()
        if all(each.ran for each in found.steps.values()) or found.is_confirmed(until_final):
            return found


def _uses_address(step: Step, address: str) -> bool:
    return step.to == address or decode_hex(address) in step.data
