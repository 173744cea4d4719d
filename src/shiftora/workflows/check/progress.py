"""How far a release has got. The chain says which steps are mined, whoever sent them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from shiftora.devnode.accounts import CHAIN_ID
from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.checks import PASSED, Finding
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Emitted, NewContract
from shiftora.evidence.facts import Header, Mined
from shiftora.evidence.judge.execution import execution_of
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.evidence.release_log import MinedStep
from shiftora.retries import poll
from shiftora.rpc import calls
from shiftora.rpc.flight import (
    ONE_LOOK,
    TOO_LONG_AGO,
    UNKNOWN_HASH,
    Flight,
    Landed,
    Sighting,
    Wait,
    follow,
)
from shiftora.rpc.node import Call, Node
from shiftora.workflows.check import stops
from shiftora.workflows.check.landed import outcome_of
from shiftora.workflows.check.origin import find_origin
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.release_files import ReleaseFiles, require_new_code
from shiftora.workflows.check.stops import Resumable, unsettled
from shiftora.workflows.connect import is_development

FINAL_CONFIRMATIONS = 3
_MAX_REORGS = 10
"""In one run. More than that is a sign of nodes that disagree, behind one address."""


def until_final(node: Node, wait: Wait) -> Wait:
    """A chain that makes blocks only on demand would never confirm anything."""
    if node.loopback and (is_development(node) or _mines_on_demand(node)):
        return wait
    return replace(wait, confirmations=max(wait.confirmations, FINAL_CONFIRMATIONS))


def _mines_on_demand(node: Node) -> bool:
    """An anvil with no --block-time, a Hardhat that mines at once, or `geth --dev`."""
    anvil, interval, hardhat, chain_id = node.batch(
        Call("anvil_getAutomine", (), bool).if_kept(),
        Call("anvil_getIntervalMining", (), bool).if_kept(),
        Call("hardhat_getAutomine", (), bool).if_kept(),
        calls.chain_id(),
    )
    return (anvil is not None and not interval) or bool(hardhat) or chain_id == CHAIN_ID


def is_made(outcome: Outcome) -> bool:
    """It matched, or would have if the node could show what it did to storage and ether."""
    verdict = outcome.finding.verdict
    return verdict == "matched" or (
        verdict == "not checked" and "effects" in outcome.reasons("not checked")
    )


class Progress:
    """Each step that it finds is judged, and then entered in the `files`."""

    def __init__(self, files: ReleaseFiles, wait: Wait) -> None:
        self._files, self._node, self._release, self._wait = files, files.node, files.release, wait
        self._plan = files.release.plan
        self.steps: dict[int, MinedStep] = {}
        """Those that the chain has shown to this run."""
        self.unmatched: dict[int, Outcome] = {}
        self._blocks: dict[int, str] = {}
        """By number, the hashes that have to stay for all that was found to hold."""
        self._reorgs = 0

    def steps_left(self, before: int | None = None) -> list[int]:
        """The steps that are still to be sent. Refuses if one that is mined stops the release."""
        self.catch_up(before)
        if any(mined.stops_the_release for mined in self.steps.values()):
            self.catch_up()  # the message has to name every step that is mined
        for _, mined in sorted(self.steps.items()):
            if mined.stops_the_release:
                nonce = self._node.ask(calls.nonce(self._plan.sender, None))
                raise stops.stopped_by(self._release, mined, self.unmatched[mined.step], nonce)
        return [index for index in range(len(self._plan.steps))[:before] if index not in self.steps]

    def catch_up(self, before: int | None = None) -> None:
        """Enter all that the chain shows of the steps."""
        self.forget_if_reorged()
        self._files.reload()
        self._files.require_stopped_releases_unchanged()
        for name, creation in self._plan.contracts.items():
            if creation.step is None and not self._find_salted(name):
                raise self._release.stale(f"{name} is no longer at {creation.address}")
        for index, planned in enumerate(self._plan.steps[:before]):
            if index in self.steps:
                continue
            if self._plan.salt:
                self._find_salted(self._release.directory.name(planned.creates[0].address))
            elif not self._find(index):  # then no later step can be mined either
                self._files.forget_steps_from(index)
                break

    def forget_if_reorged(self) -> bool:
        """Whether a block that held a step has left the chain. All is then looked up again."""
        if not self._blocks:
            return False
        numbers = sorted(self._blocks, reverse=True)
        now = self._node.batch(*(calls.block_hash(number).optional() for number in numbers))
        if now == [self._blocks[number] for number in numbers]:
            self._blocks = {numbers[0]: self._blocks[numbers[0]]}  # its hash covers those below
            return False
        self._reorgs += 1
        if self._reorgs > _MAX_REORGS:
            raise NotKnownYet("the node's blocks keep changing; run this command again to resume")
        self._files.say("A block of this release has left the chain; checking each step again")
        self.steps, self.unmatched, self._blocks = {}, {}, {}
        return True

    def has_moved(self, index: int) -> bool:
        """Whether this step is no longer the one that is due. A pending rival is waited for."""
        sender, nonce = self._plan.sender, self._release.nonce_of(index)
        if self.forget_if_reorged():
            return True
        if not self._plan.salt and self._node.ask(calls.nonce(sender, None)) > nonce:
            flight = Flight(hash=UNKNOWN_HASH, sender=sender, nonce=nonce)
            if not self._is_spent(nonce):
                follow(self._node, flight, self._wait)
            if not self._is_spent(nonce):
                raise NotKnownYet(
                    f"a transaction with the nonce of {self._release.label(index)} is pending; "
                    "run this command again once it is mined",
                    verdict="pending",
                )
        self.catch_up()
        return index in self.steps

    def is_confirmed(self, wait: Wait) -> bool:
        """Wait for blocks on top of the last step's. False if a reorg came instead."""
        newest = max(self._blocks, default=0)

        def count() -> int:
            return self._node.ask(calls.head()).number - newest + 1

        if self._blocks and wait.confirmations > 1 and count() < wait.confirmations:
            self._files.say(f"Waiting for {wait.confirmations} confirmations of the last step")
            with suppress(KeyboardInterrupt):
                poll(count, lambda found: found < wait.confirmations, wait.timeout)
            if (found := count()) < wait.confirmations and not self.forget_if_reorged():
                raise NotKnownYet(
                    f"the last step that is mined has {found} of {wait.confirmations} "
                    "confirmations; run this command again to resume",
                    verdict="pending",
                )
            if not self._blocks:
                return False
        return not self.forget_if_reorged()

    def require_views_as_previewed(self) -> bool:
        """Once every step has run. False if the node no longer has the state that they left."""
        read = self._files.read_views_again()
        if (log := self._files.log) and log.diverged_views:
            raise stops.views_differ(self._release, log)
        return read

    def require_all_checked(self) -> None:
        """The last word on a release whose steps are all made."""
        views_read = self.require_views_as_previewed()
        for index, outcome in sorted(self.unmatched.items()):
            raise NotKnownYet(
                f"{self._release.label(index)} is not checked: {outcome.finding.reason}; run this "
                "command again with such a node",
                verdict="not checked",
                transaction_hash=outcome.transaction_hash,
            )
        if not views_read:
            raise NotKnownYet(
                "the views that the preview shows are not checked, as the node no longer has the "
                "state that the last step left; run this command again with an archive node",
                verdict="not checked",
            )

    def finish_with(self, hashes: Sequence[str]) -> None:
        """Enter the transactions that another tool sent. They have to complete the release."""
        landed = [self._settled(hash_, hash_) for hash_ in dict.fromkeys(hashes)]
        with self.explaining_stops():
            for each in sorted(landed, key=lambda each: each.mined.position):
                self._enter_sent(each)
            for index in self.steps_left()[:1]:
                title = self._release.directory.title(self._plan.steps[index])
                raise NotKnownYet(
                    f"{len(self.steps)} of {len(self._plan.steps)} steps are made; send the rest, "
                    f'from "{title}", and give this command their hashes',
                    verdict="pending",
                )
            self.require_all_checked()

    @contextmanager
    def explaining_stops(self) -> Iterator[None]:
        """An error also says what is mined, as a new preview of everything would repeat that."""
        try:
            yield
        except (Refused, NotKnownYet) as error:
            if not self.steps:
                raise
            mined = [self.steps[index] for index in sorted(self.steps)]
            raise stops.explained(error, self._files, mined, self.unmatched) from None

    def enter(self, indexes: Sequence[int], outcome: Outcome) -> None:
        """Take note of the mined transaction that made these steps, or that took their nonce."""
        assert outcome.mined is not None
        hash_, listed = outcome.transaction_hash, self._files.listed
        if self._plan.salt and not is_made(outcome):
            return  # the step can be sent again, or else its contract shows that it ran
        if not (self._plan.salt or self._is_own(indexes, outcome.mined)):
            reason = outcome.finding.reason if self._carries(indexes, outcome.mined) else None
            other = f"{hash_} made another step" if reason else outcome.finding.reason
            outcome = replace(outcome, finding=Finding("replaced", other))
        elif outcome.finding.verdict == "not checked" and not is_made(outcome):
            raise unsettled(self._release.label(indexes[0]), outcome.finding, hash_)
        elif outcome.finding.verdict == "not checked" and any(
            each.verdict == "diverged" and each.transaction == hash_ for each in listed.values()
        ):
            seen = Finding("diverged", "a node showed that earlier, and its record has what it did")
            outcome = replace(outcome, finding=seen, record=self._files.record_of(hash_))
        self._note(indexes, outcome)
        self._files.enter([self.steps[index] for index in indexes], outcome)

    def _note(self, indexes: Sequence[int], outcome: Outcome) -> None:
        hash_, verdict = outcome.transaction_hash, outcome.finding.verdict
        for index in indexes:
            self.steps[index] = MinedStep(step=index, transaction=hash_, verdict=verdict)
            self.unmatched.pop(index, None)
            self.unmatched |= {} if verdict == "matched" else {index: outcome}
        if outcome.mined:
            self._rely_on(outcome.mined.header)

    def _rely_on(self, header: Header) -> None:
        self._blocks.setdefault(header.number, header.hash)

    def _carries(self, indexes: Sequence[int], mined: Mined) -> bool:
        made = execution_of(self._plan, mined).calls or ()
        return list(made) == [self._plan.steps[index].step for index in indexes]

    def _is_own(self, indexes: Sequence[int], mined: Mined) -> bool:
        """Whether it makes these steps, and is not another step's or another release's."""
        others = (each for each in self.steps.values() if each.ran and each.step not in indexes)
        taken = {each.transaction for each in others} | self._files.transactions_of_others
        return self._carries(indexes, mined) and mined.transaction.hash not in taken

    def _is_spent(self, nonce: int) -> bool:
        head = self._files.head(max(self._blocks, default=0))
        return self._node.ask(calls.nonce(self._plan.sender, head)) > nonce

    def _find(self, index: int) -> bool:
        """Whether this step is mined, or has lost its nonce."""
        if self._find_listed(index):
            return True
        release, nonce = self._release, self._release.nonce_of(index)
        if not self._is_spent(nonce):
            return False
        # A hash spares a search through old states.
        listed, entry = self._files.listed.get(index), self._files.entry_of(index)
        hash_ = listed.transaction if listed else entry and entry.transaction_hash
        flight = Flight(hash=hash_ or UNKNOWN_HASH, sender=self._plan.sender, nonce=nonce)
        found, part = follow(self._node, flight, ONE_LOOK), release.part([index])
        if isinstance(found, Landed):
            if found.confirmations < self._wait.confirmations:
                found = self._settled(found.mined.transaction.hash, release.label(index))
            self.enter([index], outcome := self._judge(part, found))
            if self.steps[index].ran:
                self._files.say(f"{release.label(index)} is mined, in {outcome.transaction_hash}")
        elif found.verdict == "replaced" and found != TOO_LONG_AGO:
            self._note([index], Outcome(found, UNKNOWN_HASH, part, release.directory))
            self._files.add({}, [self.steps[index]])
        else:
            raise Resumable(
                f"the sender's nonce is {self._node.ask(calls.nonce(self._plan.sender, None))}, "
                f"not the previewed {nonce}, and the node does not show whether "
                f"{release.label(index)} took it, so a new preview could repeat that step; run "
                "this command again, with an archive node if that was long ago"
            )
        return True

    def _find_listed(self, index: int) -> bool:
        """Whether the chain holds the transaction that the manifest lists for a step."""
        listed = self._files.listed
        if index not in listed or not listed[index].ran:
            return False
        hash_ = listed[index].transaction
        together = [number for number, each in listed.items() if each.transaction == hash_]
        header = self._files.standing_block(hash_)
        if header and self._files.needs_no_update(together, hash_):
            self.steps |= {number: listed[number] for number in together}
            self._rely_on(header)
            return True
        seen = Sighting(block=header.number, block_hash=header.hash) if header else None
        if not (seen or self._node.ask(calls.receipt(hash_))):
            return False
        landed = self._settled(hash_, self._release.label(index), seen)
        self.enter(together, self._judge(self._release.part(together), landed))
        return True

    def _find_salted(self, name: str) -> bool:
        """Whether a salted contract is at its address, which proves its init code."""
        files, creation = self._files, self._plan.contracts[name]
        entry = files.manifest.contracts.get(name)
        indexes = [] if creation.step is None else [creation.step]
        hash_ = entry.transaction_hash if entry else None
        header = files.standing_block(hash_) if hash_ else None
        if header and entry and entry.block == header.number and files.is_matched(str(hash_)):
            self._rely_on(header)
        elif not (entry and not files.is_ours(name)) and not self._adopt(name):
            files.add({}, dropped=[name])
            return False
        hash_ = files.manifest.contracts[name].transaction_hash or UNKNOWN_HASH
        for index in indexes:
            self.steps.setdefault(
                index, MinedStep(step=index, transaction=hash_, verdict="matched")
            )
        return True

    def _adopt(self, name: str) -> bool:
        """Enter a salted contract that is at its address already."""
        part, files, index = self._creating([name]), self._files, self._plan.contracts[name].step
        new, head = part.steps[0].creates[0], files.head(max(self._blocks, default=0))
        if not (code := self._node.ask(calls.code(new.address, head))):
            return False
        listed = files.manifest.contracts.get(name)
        if (origin := find_origin(self._node, new.address, head, listed)) is None:
            if listed:
                return True
            raise Resumable(
                f"{name} is at {new.address}, but the node does not say since when; use an archive "
                "node, or give the transaction that created it to `shiftora verify TX_HASH "
                "--against PREVIEW`"
            )
        if not listed:
            files.say(f"{name} is already at {new.address}")
        if origin.transaction and part.steps[0].data in origin.transaction.data:
            landed = self._settled(origin.transaction.hash, name)
            whole = part if index is None else self._part_made_by(landed.mined)
            outcome = self._judge(whole, landed)
            if not (is_made(outcome) and name in self._names_in(whole)):
                outcome = self._judge(part, landed)
            if is_made(outcome):
                self.enter(self._salted_steps_in(outcome.plan), outcome)
            elif index is None:
                raise Refused(f"{name} is there, but not as previewed: {outcome.finding.reason}")
            else:
                self._note([index], outcome)
                return False
            return True
        # Another contract worked out the call to the factory, so no record can show it.
        require_new_code(new, name, code)
        hash_ = origin.transaction.hash if origin.transaction else None
        entry = files.new_entry(
            name, block=origin.block, runtime_hash=hash_of(code), transaction_hash=hash_
        )
        if not (listed and listed.block == origin.block):
            files.add({name: entry})
        return True

    def _names_in(self, part: Plan) -> list[str]:
        return [self._release.directory.name(step.creates[0].address) for step in part.steps]

    def _salted_steps_in(self, part: Plan) -> list[int]:
        indexes = (self._plan.contracts[name].step for name in self._names_in(part))
        return [index for index in indexes if index is not None]

    def _creating(self, names: Sequence[str]) -> Plan:
        """The plan for these salted contracts, whoever creates them."""
        release, plan, steps = self._release, self._plan, []
        for name in names:
            creation, recipe = plan.contracts[name], release.recipes[name]
            if creation.step is not None:
                steps.append(plan.steps[creation.step])
                continue
            new = NewContract(address=creation.address, code_hash=str(creation.runtime_hash))
            events = None if recipe.build.has_own_constructor else list[Emitted]()
            steps.append(PlannedStep(**recipe.step._asdict(), events=events, creates=[new]))
        labels = release.directory.labels_for(steps)
        whole = plan.model_copy(update={"steps": steps, "labels": labels})
        return whole.part(range(len(steps)), release.digest).made_by(plan.sender)

    def _enter_sent(self, landed: Landed) -> None:
        """A transaction that is no step of the release is refused, and leaves no trace."""
        mined, sent, indexes = landed.mined, landed.mined.transaction, list[int]()
        if self._plan.salt:
            outcome = self._judge(self._part_made_by(mined), landed)
            indexes, ran = self._salted_steps_in(outcome.plan), is_made(outcome)
        elif indexes := self._steps_due_for(mined):
            outcome = self._judge(self._release.part(indexes), landed)
            ran = self._is_own(indexes, mined) and outcome.finding.verdict != "reverted"
        else:
            return
        (verdict, reason), origin = outcome.finding, outcome.checks.get("origin", PASSED)
        unproven = is_made(outcome) and origin != PASSED
        if unproven or not ran:
            salt = self._plan.salt
            what = (
                "created none of the contracts" if salt else f"did not make step {indexes[0] + 1}"
            )
            why = origin.reason if unproven else f"{verdict}: {reason}"
            raise Refused(
                f"{sent.hash} {what} as previewed; {why}",
                transaction_hash=sent.hash,
                verdict="not checked" if is_made(outcome) else verdict,
            )
        self.enter(indexes, outcome)

    def _steps_due_for(self, mined: Mined) -> list[int]:
        """The steps that a transaction has to make, or none if it is entered already."""
        sent, count = mined.transaction, len(self._plan.steps)
        for index in range(count):
            earlier = (
                sent.sender == self._plan.sender and self._release.nonce_of(index) < sent.nonce
            )
            if index not in self.steps:
                self._find(index) if earlier else self._find_listed(index)
            if index not in self.steps or not self.steps[index].ran:
                return list(
                    range(index, count)[: len(execution_of(self._plan, mined).calls or [0])]
                )
            if self.steps[index].transaction == sent.hash:
                return []
        raise Refused(f"{sent.hash} is not of this release, whose steps are all made")

    def _part_made_by(self, mined: Mined) -> Plan:
        """The salted steps that a transaction comes closest to making. The judge has the say."""
        release, plan, sent = self._release, self._plan, mined.transaction
        made = execution_of(plan, mined).calls if plan.steps else None
        if made is None:
            named = [name for name, recipe in release.recipes.items() if recipe.salt]
            carried = [name for name in named if release.recipes[name].step.data in sent.data]
            return self._creating(carried or named[:1])
        made = made or [Step(sent.to, sent.value, sent.data)]
        return release.part([n for n, each in enumerate(plan.steps) if each.step in made] or [0])

    def _judge(self, part: Plan, landed: Landed) -> Outcome:
        sent = landed.mined.transaction
        part = part if part.approved else part.made_by(str(sent.sender))
        contracts = self._release.contracts
        return outcome_of(self._node, part, landed, contracts, sent.hash, rechecked=True)

    def _settled(self, hash_: str, subject: str, seen: Sighting | None = None) -> Landed:
        found = follow(self._node, Flight(hash=hash_, seen=seen), self._wait)
        if not isinstance(found, Landed):
            raise unsettled(subject, found, hash_)
        return found
