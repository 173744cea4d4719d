"""How far a release has got. The chain says which steps are mined, whoever sent them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from shiftora.errors import NotKnownYet, Refused, ShiftoraError
from shiftora.evidence.checks import PASSED, Finding
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Emitted, NewContract
from shiftora.evidence.facts import Mined
from shiftora.evidence.judge.execution import execution_of
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.rpc import calls
from shiftora.rpc.flight import ONE_LOOK, UNKNOWN_HASH, Flight, Landed, Wait, follow
from shiftora.text import plural
from shiftora.workflows.check.landed import outcome_of
from shiftora.workflows.check.origin import find_origin
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.release_files import ReleaseFiles, require_new_code
from shiftora.workflows.predict.proposal import Stale
from shiftora.workflows.store.contracts import Contracts


class Progress:
    """Each step that it finds is judged, and then entered in the `files`."""

    def __init__(self, files: ReleaseFiles, wait: Wait) -> None:
        self._files, self._node, self._release, self._wait = files, files.node, files.release, wait
        self._plan = files.release.plan

    def steps_left(self) -> list[int]:
        """Enter all that the chain shows to be done already, and return the other steps."""
        for name, creation in self._plan.contracts.items():
            wanted = creation.step is None and name not in self._files.manifest.contracts
            if wanted and not self._adopt(name):
                raise self._release.stale(f"{name} is no longer at {creation.address}")
        left: list[int] = []
        for index in range(len(self._plan.steps)):
            if self._files.has(index):
                self._restore_record(index)
            # Without a salt, no step can have been made before the one that is due.
            elif (left and not self._plan.salt) or not self.find(index):
                left.append(index)
        return left

    def enter_before(self, index: int) -> None:
        """The manifest lists a release's transactions in order, so none may be left out."""
        for earlier in () if self._plan.salt else range(index):
            if not (self._files.has(earlier) or self.find(earlier)):
                label = self._release.label(earlier)
                raise NotKnownYet(f"the node does not show the transaction of {label}")

    def finish_with(self, hashes: Sequence[str]) -> None:
        """Enter the transactions that another tool sent. They have to complete the release."""
        release, files = self._release, self._files
        new = (hash_ for hash_ in dict.fromkeys(hashes) if hash_ not in files.transactions)
        landed = [self._settled(hash_, hash_) for hash_ in new]
        with self.advising():
            for each in sorted(landed, key=lambda each: each.mined.position):
                self._enter_sent(each)
            for index in self.steps_left()[:1]:
                if not self._is_open(index):
                    raise release.stale(
                        f"another transaction took the nonce of {release.label(index)}"
                    )
                made = sum(map(files.has, range(len(self._plan.steps))))
                title = release.directory.title(self._plan.steps[index])
                raise NotKnownYet(
                    f"{made} of {len(self._plan.steps)} steps are made; send the rest, from "
                    f'"{title}", and give this command their hashes',
                    verdict="pending",
                )

    @contextmanager
    def advising(self) -> Iterator[None]:
        """A new preview of everything would make a second time what is made already."""
        try:
            yield
        except Stale as stale:
            count, out = len(self._plan.steps), self._files.out
            if not (out and (made := sum(map(self._files.has, range(count))))):
                raise
            raise Stale(
                f"{stale} of the rest, with --deployment {out}: the first {plural(made, 'step')} "
                f"of {count} {'is' if made == 1 else 'are'} made, and must not be made again. Name "
                "only the contracts that are missing, run the rest of the script, or give "
                "`preview --transactions` what `export` writes, less the steps that are made",
                **stale.facts,
            ) from None

    def find(self, index: int) -> bool:
        """Whether someone has made this step already. It is then entered."""
        release, sender, label = self._release, self._plan.sender, self._release.label(index)
        if self._plan.salt:
            return self._adopt(release.directory.name(self._plan.steps[index].creates[0].address))
        nonce = release.nonce_of(index)
        if (next_nonce := self._node.ask(calls.nonce(sender, self._files.head()))) <= nonce:
            return False
        entry = self._files.entry_of(index)  # its hash spares a search through old states
        hash_ = (entry and entry.transaction_hash) or UNKNOWN_HASH
        found = follow(self._node, Flight(hash=hash_, sender=sender, nonce=nonce), ONE_LOOK)
        if not isinstance(found, Landed):
            return False  # the recheck will say that the nonce has moved
        found = self._settled(found.mined.transaction.hash, label)
        outcome = self._judge(release.part([index]), found)
        if outcome.finding.verdict != "matched":
            raise release.stale(
                f"the sender's nonce is {next_nonce}, not the previewed {nonce}: another "
                f"transaction took nonce {nonce} from {label} ({outcome.finding.reason})"
            )
        self._files.say(f"{label} is already made, by {outcome.transaction_hash}")
        self._files.enter(outcome)
        return True

    def _is_open(self, index: int) -> bool:
        """Whether a step that is not made can still be sent."""
        nonce = self._node.ask(calls.nonce(self._plan.sender, self._files.head()))
        return bool(self._plan.salt) or nonce <= self._release.nonce_of(index)

    def _adopt(self, name: str) -> bool:
        """Enter a salted contract that is at its address already, which proves its init code."""
        part, head, files = self._creating([name]), self._files.head(), self._files
        new = part.steps[0].creates[0]
        if not (code := self._node.ask(calls.code(new.address, head))):
            return False
        if (origin := find_origin(self._node, new.address, head)) is None:
            raise Refused(
                f"{name} is at {new.address}, but the node does not say since when; use an archive "
                "node, or give the transaction that created it to `shiftora verify TX_HASH "
                "--against PREVIEW`"
            )
        files.say(f"{name} is already at {new.address}")
        if origin.transaction and part.steps[0].data in origin.transaction.data:
            outcome = self._judge(part, self._settled(origin.transaction.hash, name))
            if outcome.finding.verdict != "matched":
                raise Refused(f"{name} is there, but not as previewed: {outcome.finding.reason}")
            files.enter(outcome)
            return True
        # Another contract worked out the call to the factory, so no record can show it.
        require_new_code(new, name, code)
        hash_ = origin.transaction.hash if origin.transaction else None
        entry = files.new_entry(
            name, block=origin.block, runtime_hash=hash_of(code), transaction_hash=hash_
        )
        files.add({name: entry})
        return True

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
        files, sent = self._files, landed.mined.transaction
        if sent.sender == self._plan.sender and not self._plan.salt:
            for index in range(len(files.transactions), len(self._plan.steps)):
                if self._release.nonce_of(index) >= sent.nonce or not self.find(index):
                    break
        outcome = self._judge(self._part_made_by(landed.mined), landed)
        verdict, reason = outcome.finding
        if verdict != "matched" or outcome.checks.get("origin", PASSED) != PASSED:
            why = (
                outcome.checks["origin"].reason if verdict == "matched" else f"{verdict}: {reason}"
            )
            what = f"did not make step {len(files.transactions) + 1}"
            raise Refused(
                f"{sent.hash} {'created none of the contracts' if self._plan.salt else what} as "
                f"previewed; {why}",
                transaction_hash=sent.hash,
                verdict="not checked" if verdict == "matched" else verdict,
            )
        files.enter(outcome)

    def _part_made_by(self, mined: Mined) -> Plan:
        """The steps that a transaction comes closest to making. The judge says whether it did."""
        release, plan, sent = self._release, self._plan, mined.transaction
        made = execution_of(plan, mined).calls if plan.steps else None
        if not plan.salt:
            if not (left := range(len(self._files.transactions), len(plan.steps))):
                raise Refused(f"{sent.hash} is not of this release, whose steps are all made")
            return release.part(left[: len(made or [None])])
        if made is None:
            named = [name for name, recipe in release.recipes.items() if recipe.salt]
            carried = [name for name in named if release.recipes[name].step.data in sent.data]
            return self._creating(carried or named[:1])
        made = made or [Step(sent.to, sent.value, sent.data)]
        return release.part([n for n, each in enumerate(plan.steps) if each.step in made] or [0])

    def _restore_record(self, index: int) -> None:
        files, entry = self._files, self._files.entry_of(index)
        hash_ = entry.transaction_hash if entry else files.transactions[index]
        if hash_ and files.lacks_record(hash_):
            together = [n for n, each in enumerate(files.transactions) if each == hash_]
            with suppress(ShiftoraError):
                landed = self._settled(hash_, self._release.label(index))
                part = (
                    self._release.part(together) if together else self._part_made_by(landed.mined)
                )
                if (outcome := self._judge(part, landed)).finding.verdict == "matched":
                    files.keep_record(outcome)

    def _judge(self, part: Plan, landed: Landed) -> Outcome:
        sent = landed.mined.transaction
        part = part if part.approved else part.made_by(str(sent.sender))
        return outcome_of(self._node, part, landed, Contracts(), sent.hash, rechecked=True)

    def _settled(self, hash_: str, subject: str) -> Landed:
        found = follow(self._node, Flight(hash=hash_), self._wait)
        if not isinstance(found, Landed):
            raise unsettled(subject, found, hash_)
        return found


def unsettled(subject: str, finding: Finding, hash_: str, more: str = "") -> ShiftoraError:
    return (NotKnownYet if finding.verdict == "pending" else Refused)(
        f"{subject} is {finding.verdict}: {finding.reason}; run this command again to resume{more}",
        verdict=finding.verdict,
        transaction_hash=hash_,
    )
